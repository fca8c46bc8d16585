package app

func (p *Project) instructions(string, AgentOptions) (string, error) { return "", nil }
