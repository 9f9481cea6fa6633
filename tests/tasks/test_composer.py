def test_references_aliases_and_prefixes(texts):
    test = ["@putenv A=1", "@php artisan test", "Shop\\Hooks::clear", "@lint --fix", "@test"]
    manifest = {"scripts": {"test": test, "lint": "pint"}, "scripts-aliases": {"test": ["t"]}}
    expected = ["export A=1", "php artisan test", "pint --fix", "pint"]
    assert texts("composer.json", "t", {"composer.json": manifest}) == expected
