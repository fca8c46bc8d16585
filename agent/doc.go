// Package agent carries out coding tasks in a folder, as `lode run` does: it finds
// the code that a task needs, has a model edit it, and runs the tests.
//
// # Safety
//
// The guards are the command's. Commands run in the sandbox, without the
// providers' keys; where the machine has none, a notice says so. Edits, commands
// and reading a file that may hold secrets need approval, and without
// [Options.Approve] they are refused. Each step is journaled under LODE_HOME
// before it takes effect, so `lode sessions`, `lode diff` and `lode undo` work on
// what a program did.
//
// # Settings
//
// An option that is left empty has the value that `lode run` would use in the
// folder. So [Open] reads all that the command reads:
//
//   - the user's config.toml, the project's as far as it is trusted, and the LODE_* variables;
//   - providers' keys, from the environment, `lode login` and .env files;
//   - AGENTS.md and CLAUDE.md, memory, skills, subagents and MCP servers, which it starts;
//   - the OTEL_* variables, which turn tracing on.
//
// There is one exception: no setting and no resumed session makes the permission
// looser than [Ask]. Only [Options.Permission] does. A fault in the settings is an
// error. To keep a user's own files out, point LODE_HOME at another folder.
package agent
