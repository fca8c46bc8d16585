package features

import (
	"strings"

	"github.com/lode/lode/retrieve"
)

// cues tell that a query is after something other than the implementation. A
// hint may as well be about code, and only makes up for the role's handicap;
// a request puts the role first. ^ and $ stand for the query's ends.
var cues = []struct {
	role            retrieve.Role
	requests, hints string
}{
	{
		retrieve.Test,
		"^ tests,tests $,^ test for,^ test that,^ test of,test $,tests for,tests of,tests that,tests cover,test covers,test checks,which test," +
			"unit test,unit tests,integration test,integration tests,regression test,test case for,test cases for,tested,specs for,spec for,specs $",
		"^ test,tests,test case,test cases,test suite,fixture,fixtures,mock,mocks",
	},
	{
		retrieve.Documentation,
		"^ docs,docs $,the docs,docs for,docs on,docs about,documentation,documented,readme,tutorial,guide,faq,quickstart,getting started," +
			"contributing,contribute,instructions for,installation,to install,i install,code of conduct,user manual",
		"docs,manual,how do i,how can i,how to,license,licence,policy,instructions",
	},
	{retrieve.Changelog, "changelog,change log,release notes,what changed,what is new,what s new", ""},
	{
		retrieve.Configuration,
		"ci,github actions,github workflow,dockerfile,docker image,docker compose,makefile,config file $,configuration file $,config file for," +
			"configuration file for,build configuration,build config,build settings,linter,lint rules,lint config,project dependencies,package metadata",
		"configuration $,config $,settings $,^ configuration,^ config for,^ settings,configured,workflow,dependencies,yaml,toml,manifest",
	},
	{retrieve.Example, "^ example,^ examples,example $,examples $,example of,an example,examples of,sample code,demo,benchmark for,benchmarks", "example,benchmark"},
	{retrieve.Asset, "stylesheet,css for,css $", "css,styles,html template"},
	{retrieve.Vendored, "vendored,third party", "vendor"},
}

const hint = 0.5

// rolesAskedFor gives 1 for each role that a short query requests, and less for a hint.
func rolesAskedFor(query string) map[retrieve.Role]float64 {
	spaced := " ^ " + strings.Join(strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) }), " ") + " $ "
	says := func(phrases string) bool {
		for phrase := range strings.SplitSeq(phrases, ",") {
			if phrase != "" && strings.Contains(spaced, " "+phrase+" ") {
				return true
			}
		}
		return false
	}
	asked := map[retrieve.Role]float64{}
	for _, cue := range cues {
		asked[cue.role] = max(is(says(cue.requests)), hint*is(says(cue.hints)))
	}
	return asked
}

// askedFor also takes the query's word for it when it names the file, or is a
// name that no implementation defines.
func askedFor(f *file) float64 {
	if f.Role == retrieve.Implementation {
		return f.mention.strength / 2
	}
	return max(f.pool.roles[f.Role], f.mention.strength, is(!f.pool.implemented && f.best(definesQuery) > 0))
}
