// Drives `lode acp` in the folder given, with the model that TestACPWithTheTypeScriptClient scripts.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { Ajv2020 } from "ajv/dist/2020.js";

const cwd = process.argv[2];
const { agent, client } = acp.methods;
const lode = spawn("lode", ["acp", "--remember=false", "--test-command", "true"], { stdio: ["pipe", "pipe", "inherit"] });
const exited = once(lode, "close");
let sent = "";
lode.stdout.on("data", (piece) => (sent += piece));

/** @type {acp.SessionUpdate[]} */
const updates = [];
/** @type {(request: acp.RequestPermissionRequest) => Promise<acp.RequestPermissionOutcome>} */
let decide = async ({ options }) => {
	assert.deepEqual(options.map((option) => option.kind), ["allow_once", "allow_always", "reject_once"]);
	return { outcome: "selected", optionId: options[0].optionId };
};

/** Checks that the updates so far show the first task, and forgets them. */
function checkTask() {
	const seen = updates.splice(0);
	/** @param {string} kind */
	const text = (kind) => seen.map((u) => (u.sessionUpdate === kind && "content" in u && u.content && "text" in u.content ? u.content.text : "")).join("");
	assert.equal(text("agent_thought_chunk"), "One word.");
	assert.equal(text("agent_message_chunk"), "I will edit it.Done.");
	const calls = seen.filter((u) => u.sessionUpdate === "tool_call");
	assert.deepEqual(calls.map((call) => call.kind), ["search", "edit", "execute"]);
	assert.deepEqual(calls[1].content, [{
		type: "diff",
		path: `${cwd}/greet.py`,
		oldText: "def greet(name):\n    return 'hello ' + name\n",
		newText: "def greet(name):\n    return 'hi ' + name\n",
	}]);
	assert.equal(seen.filter((u) => u.sessionUpdate === "tool_call_update" && u.status === "completed").length, 3);
	assert.ok(seen.some((u) => u.sessionUpdate === "available_commands_update" && u.availableCommands.some((c) => c.name === "plan")));
	assert.ok(seen.some((u) => u.sessionUpdate === "usage_update" && u.used > 0 && u.size === 16000));
}

await acp
	.client({ name: "test" })
	.onRequest(client.session.requestPermission, async ({ params }) => ({ outcome: await decide(params) }))
	.onNotification(client.session.update, ({ params }) => void updates.push(params.update))
	.connectWith(acp.ndJsonStream(Writable.toWeb(lode.stdin), /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(lode.stdout))), async (host) => {
		const hello = await host.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: { session: { notices: {} } } });
		assert.equal(hello.agentCapabilities?.loadSession, true);
		const { sessionId, modes } = await host.request(agent.session.new, { cwd, mcpServers: [] });
		assert.equal(modes?.currentModeId, "default");
		/** @param {string} text */
		const say = async (text) => (await host.request(agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] })).stopReason;

		assert.equal(await say("make @greet.py say hi"), "end_turn");
		assert.ok(updates.some((u) => u.sessionUpdate === "notice" && u.title === "attached greet.py"));
		checkTask();
		await host.request(agent.session.close, { sessionId });
		assert.deepEqual((await host.request(agent.session.list, { cwd })).sessions.map((s) => s.sessionId), [sessionId]);
		await host.request(agent.session.load, { sessionId, cwd, mcpServers: [] });
		checkTask();

		await host.request(agent.session.setMode, { sessionId, modeId: "accept-edits" });
		const { configOptions } = await host.request(agent.session.setConfigOption, { sessionId, configId: "thinking", value: "off" });
		assert.deepEqual(configOptions.map((option) => option.currentValue), ["accept-edits", "local:small", "off"]);
		assert.equal(await say("/plan say bye"), "end_turn");
		assert.ok(updates.some((u) => u.sessionUpdate === "plan" && u.entries[0]?.content === "Part"));
		decide = async () => {
			await host.notify(agent.session.cancel, { sessionId });
			return { outcome: "cancelled" };
		};
		assert.equal(await say("/run"), "cancelled");
		assert.ok(!existsSync(`${cwd}/never`));
	});
lode.stdin.end();
assert.deepEqual(await exited, [0, null]);

// The client passes over fields that it cannot read, so the schema has the last word.
const schema = new Ajv2020({ strict: false, validateFormats: false }).addSchema(createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/schema.json"), "acp");
/** @type {Record<string, string>} */
const shapes = { "session/update": "SessionNotification", "session/request_permission": "RequestPermissionRequest" };
const results = ["Initialize", "NewSession", "Prompt", "CloseSession", "ListSessions", "LoadSession", "SetSessionMode", "SetSessionConfigOption", "Prompt", "Prompt"];
for (const line of sent.trimEnd().split("\n")) {
	const { method, params, result } = JSON.parse(line);
	if (method !== "$/cancel_request") {
		assert.ok(schema.validate(`acp#/$defs/${method ? shapes[method] : results.shift() + "Response"}`, params ?? result), `${line}\n${schema.errorsText()}`);
	}
}
console.log("ok");
