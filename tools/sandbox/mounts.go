package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lode/lode/internal/disk"
)

// mount is one step in building a command's view of the files.
type mount struct {
	kind           mountKind
	source, target string
}

// mountKind is spelled as bubblewrap's option.
type mountKind string

const (
	bind      mountKind = "--bind"
	roBind    mountKind = "--ro-bind"
	tmpfs     mountKind = "--tmpfs"
	symlink   mountKind = "--symlink"
	remountRO mountKind = "--remount-ro"
)

// access is what a command gets of a folder and all below it.
type access int

const (
	readable access = iota
	writable
	private
	scratch
)

func (a access) hides() bool { return a == private || a == scratch }

// view has the rule for each path that has one of its own, by its true name.
type view map[string]access

// around gives the rule for the folder that holds path.
func (v view) around(path string) access {
	for path != "/" {
		path = filepath.Dir(path)
		if rule, ok := v[path]; ok {
			return rule
		}
	}
	return readable
}

func (v view) set(rule access, paths ...string) {
	for _, path := range paths {
		if filepath.IsAbs(path) && trueName(path) != "/" {
			v[trueName(path)] = rule
		}
	}
}

// mountsFor goes from the top down, so that the rule for the deepest folder holds.
func mountsFor(policy Policy, project string, guard *guard, sockets []string) []mount {
	v, links := viewOf(policy, project)
	var all, last []mount
	for _, path := range slices.Sorted(maps.Keys(v)) { // a folder comes before what it holds
		info, err := os.Stat(path)
		switch rule, around := v[path], v.around(path); {
		case err != nil && (rule == writable || rule == scratch) && around == private:
			v[path], all = scratch, append(all, mount{tmpfs, "", path})
		case err != nil, rule == private && around.hides(), rule == readable && !around.hides(), rule == writable && around == writable && path != project:
			delete(v, path) // it would change nothing, or only take away what the folder around it allows
		case rule == readable, guard.frozen && rule == writable && disk.Within(project, path):
			all = append(all, mount{roBind, path, path})
		case rule == writable:
			all = append(all, mount{bind, path, path})
		case !info.IsDir():
			all = append(all, mount{roBind, os.DevNull, path})
		case rule == private:
			all, last = append(all, mount{tmpfs, "", path}), append(last, mount{remountRO, "", path})
		default:
			all = append(all, mount{tmpfs, "", path})
		}
	}

	for _, path := range slices.Sorted(maps.Keys(links)) {
		if v.around(path).hides() {
			all = append(all, mount{symlink, links[path], path})
		}
	}
	// Wherever a link in the project points, these mounts must only take away.
	for _, path := range guard.pinned {
		if disk.Within(project, path) && v.around(path) == writable {
			all = append(all, mount{bind, path, path})
		}
	}
	for _, path := range guard.readOnly {
		if _, ruled := v[path]; !ruled && disk.Within(project, path) && v.around(path) == writable {
			all = append(all, mount{roBind, path, path})
		}
	}
	for _, c := range slices.Concat(guard.covers, guard.excerpts(policy.Excerpts, project)) {
		all = append(all, mount{roBind, c.source, c.target})
	}
	for _, socket := range sockets {
		if !v.around(socket).hides() && !disk.Within("/dev", socket) {
			all = append(all, mount{roBind, os.DevNull, socket})
		}
	}
	slices.SortStableFunc(all, func(a, b mount) int { return len(a.target) - len(b.target) })
	return append(all, last...)
}

// viewOf also gives the symbolic links, with their targets, that lead to what the policy shows.
func viewOf(policy Policy, project string) (view, map[string]string) {
	v := view{}
	v.set(scratch, policy.Scratch...)
	v.set(private, "/run") // whose sockets lead to services that would run anything for the asking
	v.set(private, policy.Private...)

	// A link that an earlier command could have made must show the next one nothing.
	exposed, links := maps.Clone(v), map[string]string{}
	exposed.set(writable, append([]string{project}, policy.Writable...)...)
	trusted := func(paths ...string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			way := map[string]string{}
			addLinks(way, path)
			for link := range way {
				if exposed.around(link) == writable {
					return true
				}
			}
			maps.Copy(links, way)
			return false
		})
	}
	trusted(slices.Concat(policy.Scratch, slices.Collect(maps.Keys(policy.Excerpts)))...)
	v.set(readable, trusted("/run/current-system")...) // where NixOS keeps its programs
	v.set(readable, trusted(policy.Readable...)...)
	v.set(writable, trusted(policy.Writable...)...)
	v[project] = writable
	return v, links
}

// addLinks records the symbolic links that are followed on the way to path.
func addLinks(links map[string]string, path string) {
	for ; filepath.IsAbs(path) && path != "/"; path = filepath.Dir(path) {
		target, err := os.Readlink(path)
		if err != nil {
			continue
		}
		dir := trueName(filepath.Dir(path))
		if link := filepath.Join(dir, filepath.Base(path)); links[link] == "" {
			links[link] = target
			if !filepath.IsAbs(target) {
				target = filepath.Join(dir, target)
			}
			addLinks(links, target)
		}
	}
}
