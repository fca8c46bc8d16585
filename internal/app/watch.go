package app

// Watch makes the project's later queries quicker and no less fresh, until stop
// is called. It is for commands that stay, and costs nothing between queries.
// Several callers may watch at once.
func (p *Project) Watch() (stop func()) { return p.Index.Watch() }
