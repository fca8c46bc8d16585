package retrieve

import (
	"strings"
	"sync"
)

// stopWords are common in questions and rare in code, so that idf would take
// them for telling.
var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		about actually also am an and any anyone are aren as at be because been being but by can cannot could couldn did didn
		do does doesn doing don during even for from had happen happens has have having he hello her here hi him his how however
		if in into is isn it its itself just let ll may maybe me might much must my of on or our please quite rather re really
		seem seems shall she should shouldn since so some something still such than thank thanks that the their them then there
		these they thing things think this those though thus to too us ve very via want was wasn we were what whether when where
		which while who whom whose why will with within won would wouldn yet you your`) {
		set[word] = true
	}
	return set
})

func isStopWord(lower string) bool { return stopWords()[lower] }
