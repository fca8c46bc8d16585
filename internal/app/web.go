package app

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/web"
)

// SearchLogin is the search service that has a key and is no provider of models.
const SearchLogin = "brave"

var braveVariables = []string{"BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"}

// webVariables hold secrets: a SearXNG's address may have a password in it.
func webVariables() []string { return append([]string{"LODE_SEARXNG_URL"}, braveVariables...) }

func (c *Conversation) openWeb() []tools.Tool {
	all, faults := webTools(c.options.Settings)
	for _, fault := range faults {
		c.options.Emit(agent.Notice{Text: fault.Error()})
	}
	return all
}

// webTools returns those that settings turn on, and why any of them cannot be offered. A key alone turns nothing on.
func webTools(settings *config.Settings) (all []tools.Tool, faults []error) {
	if settings == nil {
		return nil, nil
	}
	add := func(name string, tool tools.Tool, fault error) {
		if fault != nil {
			faults = append(faults, fmt.Errorf("%s is not offered: %w", name, fault))
		} else {
			all = append(all, tool)
		}
	}
	service := web.Service{Name: settings.Text("web_search"), Address: settings.Text("searxng_url")}
	if service.Address != "" {
		service.Name = cmp.Or(service.Name, "searxng")
	}
	searches := service.Name != "" && service.Name != "off"
	if searches {
		tool, fault := searchTool(settings, service)
		add("web_search", tool, fault)
	}
	if fetch := settings.Text("web_fetch"); fetch == "true" || fetch == "" && searches {
		tool, fault := web.Fetch(strings.FieldsFunc(settings.Text("web_allow"), func(r rune) bool { return r == ',' || r == ' ' }))
		if fault != nil {
			fault = fmt.Errorf("in web_allow, %w", fault)
		}
		add("web_fetch", tool, fault)
	}
	return all, faults
}

func searchTool(settings *config.Settings, service web.Service) (tools.Tool, error) {
	variables := map[string][]string{SearchLogin: braveVariables}
	for _, p := range presets {
		if p.name == "deepseek" || p.name == "zai" {
			variables[p.name] = p.variables
		}
	}
	if names := variables[service.Name]; names != nil {
		if service.Key, _ = settings.Key(service.Name, names...); service.Key == "" {
			return tools.Tool{}, fmt.Errorf("there is no key for %s: set %s, or run `lode login %[1]s`", service.Name, names[0])
		}
	}
	return web.Search(service)
}
