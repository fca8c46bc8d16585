package agent

// Spending limits what a task may cost.
type Spending struct{}

type spent struct{}
