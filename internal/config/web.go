package config

// WebSearch names the service that the model searches the web with, or is empty for none.
// An address for SearXNG chooses that one, unless web_search says otherwise.
func (s *Settings) WebSearch() string {
	switch name := s.Text("web_search"); {
	case name == "off":
		return ""
	case name == "" && s.Text("searxng_url") != "":
		return "searxng"
	default:
		return name
	}
}

// WebFetch reports whether the model may read web pages, as by default it may if it can search.
func (s *Settings) WebFetch() bool {
	if given := s.Text("web_fetch"); given != "" {
		return given == "true"
	}
	return s.WebSearch() != ""
}
