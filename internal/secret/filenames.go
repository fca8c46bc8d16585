package secret

import (
	"path"
	"slices"
	"strings"
)

// IsFile reports whether a slash path is named like a file of credentials, or like a copy of one.
func IsFile(file string) bool {
	dir, name := path.Split(strings.ToLower(file))
	name = original(name)
	ending := path.Ext(name)
	switch ending {
	case ".example", ".sample", ".template", ".tpl", ".tmpl", ".dist", ".pub", ".md":
		return false
	case ".envrc", ".flaskenv", ".renviron", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".keytab", ".ppk",
		".kdbx", ".ovpn", ".tfstate", ".tfvars", ".kubeconfig", ".secret", ".secrets", ".netrc", ".npmrc", ".pypirc",
		".pgpass", ".htpasswd", ".git-credentials", ".dockercfg", ".dockerconfigjson", ".vault-token", ".s3cfg", ".boto",
		".authinfo", ".terraformrc", ".token":
		return true
	case "", ".json", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".cnf", ".conf", ".properties", ".txt", ".xml", ".csv", ".hcl":
		if isCredentialData(strings.TrimPrefix(strings.TrimSuffix(name, ending), "."), ending) && !isPlainByPlace(dir, name) {
			return true
		}
	}
	if (ending == "" || ending == ".txt") && strings.HasSuffix("/"+dir, "/secrets/") &&
		!among(name, "makefile dockerfile build readme license cmakelists.txt") {
		return true // as Docker's are kept
	}
	if strings.Contains(dir, ".") {
		for _, folder := range []string{"/.ssh/", "/.aws/", "/.gnupg/", "/.kube/", "/.secrets/", "/.envs/"} {
			if strings.Contains("/"+dir, folder) {
				return true
			}
		}
	}
	return isEnvFile(name) || hasPrefix(name, ".dev.vars", ".envrc.", ".flaskenv.", ".secrets", ".credentials") ||
		name == ".my.cnf" || name == "config.json" && strings.HasSuffix(dir, ".docker/")
}

// isCredentialData judges the stem of a name that ends as data does, and so not as source.
func isCredentialData(stem, ending string) bool {
	switch ending {
	case "":
		if stem == "_netrc" || hasPrefix(stem, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") {
			return true
		}
	case ".txt":
		if hasSuffix(stem, "password", "api_key", "api-key", "apikey", "_secret", "_token") || stem == "token" {
			return true
		}
	case ".json":
		if slices.Contains([]string{"auth", "env", "mcp", "mcp_config", "claude_desktop_config", "local.settings"}, stem) ||
			hasPrefix(stem, "service-account", "service_account", "serviceaccountkey") ||
			hasSuffix(stem, ".env", ".postman_environment", ".tfrc") {
			return true
		}
	}
	return stem == "secret" || stem == "kubeconfig" || hasPrefix(stem, "credentials", "secrets", "client_secret") ||
		hasSuffix(stem, "credentials", ".secret", ".secrets", ".tfvars", ".pkrvars", ".tfstate")
}

// isEnvFile knows .env with any ending, and prod.env, env.local and app.env.prod, but not env.go or env.test.ts.
func isEnvFile(name string) bool {
	if !strings.Contains(name, "env") {
		return false
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".-_ ", r) })
	if slices.Contains([]string{"example", "sample", "template"}, parts[len(parts)-1]) {
		return false
	}
	if rest, ok := strings.CutPrefix(name, ".env"); ok && (rest == "" || !isLetter(rest[0])) {
		return true
	}
	at := slices.Index(parts, "env")
	if at < 0 || at == len(parts)-1 {
		return strings.HasSuffix(name, ".env")
	}
	return strings.Contains("."+name, ".env.") && !slices.ContainsFunc(parts[at+1:], func(part string) bool {
		return !among(part, "local dev development prod production stage staging test testing qa uat ci live preview docker private")
	})
}

// original takes from a name what editors, file managers and people add to that of a copy.
func original(name string) string {
	for {
		was := name
		name = strings.TrimPrefix(strings.TrimPrefix(name, ".#"), "copy of ")
		name = strings.TrimRight(strings.TrimLeft(name, "#"), "#~) -")
		if at := strings.LastIndexAny(name, ".-_ (~"); at > 0 {
			switch last := name[at+1:]; {
			case last == "swp" || last == "swo" || last == "swn":
				name = name[:at]
				if strings.Count(name, ".") > 1 { // Vim hides its files, unless they are hidden already
					name = strings.TrimPrefix(name, ".")
				}
			case strings.Trim(last, digits) == "" || among(last, "bak bk backup old orig save saved tmp temp copy new rej disabled"):
				name = name[:at]
			}
		}
		if name == was {
			return name
		}
	}
}

func hasPrefix(text string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}

func hasSuffix(text string, ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(text, end) })
}
