"""Build tools for which any later word can be another goal."""

import pytest

from optimizer.agents.claude.rules import prefix_rule
from optimizer.catalog import Catalog, Grade
from optimizer.engine.fences import fence
from optimizer.risk import Classifier

CLASSIFIER = Classifier(Catalog.builtin())


@pytest.mark.parametrize(
    ("check", "further_goal"),
    [
        ("mvn test -Dtest=UserTest", "flyway:clean"),
        ("./mvnw clean package -DskipTests", "deploy"),
        ("./gradlew clean build", "publish"),
        ("./gradlew :app:assembleDebug", ":app:installDebug"),
        ("./gradlew test --tests Foo", "flywayClean"),
        ("sbt clean test", "publish"),
        ("rake test", "db:drop"),
        ("zig build test", "run"),
    ],
)
def test_a_check_that_another_goal_can_follow_gets_no_wildcard(check, further_goal):
    assert CLASSIFIER.classify(check).grade is Grade.CHECK
    assert CLASSIFIER.classify(f"{check} {further_goal}").grade > Grade.EDIT
    assert fence(prefix_rule(check), Grade.EDIT, CLASSIFIER, check.split()[0]) is None
