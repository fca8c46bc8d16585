package app

import (
	"fmt"
	"slices"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/web"
)

func (c *Conversation) openWeb() []tools.Tool {
	all, faults := WebTools(c.options.Settings)
	for _, fault := range faults {
		c.options.Emit(event.Notice{Text: fault.Error()})
	}
	return all
}

// WebTools returns those that settings turn on, and why any of them cannot be offered. A key alone turns nothing on.
func WebTools(settings *config.Settings) (all []tools.Tool, faults []error) {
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
	service := web.Service{Name: settings.WebSearch, Address: settings.SearxngURL}
	if service.Name != "" {
		tool, fault := searchTool(settings, service)
		add("web_search", tool, fault)
	}
	if settings.WebFetch {
		tool, fault := web.Fetch(settings.WebAllow)
		if fault != nil {
			fault = fmt.Errorf("in web_allow, %w", fault)
		}
		add("web_fetch", tool, fault)
	}
	return all, faults
}

func searchTool(settings *config.Settings, service web.Service) (tools.Tool, error) {
	if slices.Contains([]string{provider.SearchLogin, "deepseek", "zai"}, service.Name) {
		names := provider.VariablesOf(service.Name)
		service.Key, _ = settings.Key(service.Name, names...)
		if service.Key == "" {
			return tools.Tool{}, fmt.Errorf("there is no key for %s: set %s, or run `lode login %[1]s`", service.Name, names[0])
		}
	}
	return web.Search(service)
}
