// permopt's guard for pi. It holds no rules: permopt grades each command.
// `permopt hook install --agent pi` writes this file, and replaces any edits.

import { spawnSync } from "node:child_process";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const PERMOPT: string[] = [];
const SHELL_TOOLS = ["bash", "powershell"];
const TIMEOUT_MS = 10_000;
const ONCE = "Allow once";
const SESSION = "Allow for this session";
const BLOCK = "Block";

type Answer = { ask: boolean; grade: string; reason: string };

function askPermopt(tool: string, command: string, cwd: string): Answer {
	try {
		const { stdout } = spawnSync(PERMOPT[0], PERMOPT.slice(1), {
			input: JSON.stringify({ tool, command, cwd }),
			encoding: "utf8",
			timeout: TIMEOUT_MS,
			windowsHide: true,
		});
		const answer = JSON.parse(stdout);
		if (typeof answer.ask === "boolean") return answer;
	} catch {
		// Without an answer, any command could be harmful.
	}
	return {
		ask: true,
		grade: "unknown",
		reason:
			"permopt could not be run, so every command needs an answer. " +
			"To repair it: permopt hook install --agent pi",
	};
}

export default function (pi: ExtensionAPI) {
	const allowed = new Set<string>();

	pi.on("session_start", () => allowed.clear());

	pi.on("tool_call", async (event, ctx) => {
		const tool = event.toolName;
		if (!SHELL_TOOLS.includes(tool)) return;
		const command = event.input.command as string;
		const call = `${tool} ${command}`;
		if (allowed.has(call)) return;
		const { ask, reason } = askPermopt(tool, command, ctx.cwd);
		if (!ask) return;
		if (!ctx.hasUI) return { block: true, reason: `Blocked, with nobody to ask. ${reason}` };

		const choice = await ctx.ui.select(`${reason}\n\nRun this command?`, [ONCE, SESSION, BLOCK]);
		if (choice === SESSION) allowed.add(call);
		else if (choice !== ONCE) return { block: true, reason: `Blocked by the user. ${reason}` };
	});

	pi.registerCommand("test-pattern", {
		description: "Show the grade that permopt gives a bash command, without running it",
		handler: async (command, ctx) => {
			if (!command.trim()) return ctx.ui.notify("Usage: /test-pattern COMMAND", "warning");
			const { ask, grade, reason } = askPermopt("bash", command, ctx.cwd);
			const asks = ask && !allowed.has(`bash ${command}`);
			const outcome = asks ? "would be asked about" : "would run";
			ctx.ui.notify(`${grade}: ${outcome}.\n${reason}`, asks ? "warning" : "info");
		},
	});

	pi.registerCommand("clear-allowed", {
		description: "Forget the commands that you allowed for this session",
		handler: async (_arguments, ctx) => {
			const count = allowed.size;
			allowed.clear();
			ctx.ui.notify(`Forgot ${count} allowed command${count === 1 ? "" : "s"}.`, "info");
		},
	});
}
