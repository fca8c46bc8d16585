package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools"
)

// maxSkipped is how many broken files are named when a conversation starts.
const maxSkipped = 5

// Library is the skills and templates that apply in a project.
type Library struct {
	*skill.Library
	ignored []skill.Folder // the project's, for want of trust
	advice  string         // on how to give it
}

// OpenLibrary reads the project's folders if it is trusted, nearest first, and
// then the user's. It needs no model. Without settings it has only what is built in.
func OpenLibrary(settings *config.Settings) Library {
	var library Library
	var folders []skill.Folder
	for _, kind := range []skill.Kind{skill.Skill, skill.Template} {
		name := map[skill.Kind]string{skill.Skill: "skills", skill.Template: "commands"}[kind]
		dirs, trusted := settings.ProjectFolders(name)
		for _, dir := range slices.Backward(dirs) {
			folder := skill.Folder{Path: dir, Kind: kind, Source: "project", Within: config.Folders(settings.Project.Dir)[0]}
			if trusted {
				folders = append(folders, folder)
			} else {
				library.ignored = append(library.ignored, folder)
			}
		}
		for _, dir := range slices.Backward(settings.UserFolders(name)) {
			folders = append(folders, skill.Folder{Path: dir, Kind: kind, Source: "user"})
		}
	}
	if library.ignored != nil {
		library.advice = settings.Project.Advice()
	}
	library.Library = skill.Load(folders...)
	return library
}

// Ignored lists the project's folders that are left out, as it is not trusted.
func (l Library) Ignored() []string {
	dirs := []string{}
	for _, folder := range l.ignored {
		dirs = append(dirs, folder.Path)
	}
	return dirs
}

// Notices say what is left out, and why.
func (l Library) Notices() (notices []string) {
	if l.ignored != nil {
		notices = append(notices, fmt.Sprintf("ignored %s: %s", strings.Join(l.Ignored(), ", "), l.advice))
	}
	for _, problem := range l.Problems {
		notices = append(notices, problem.Error())
	}
	return notices
}

func (c *Conversation) openSkills() []tools.Tool {
	if c.options.Settings == nil || !c.options.Rules.Safety.Offers("skill") {
		return nil
	}
	library := OpenLibrary(c.options.Settings)
	notices := library.Notices()
	if more := len(notices) - maxSkipped; more > 1 {
		notices = append(notices[:maxSkipped], fmt.Sprintf("%d more files are skipped: `lode skills` names them", more))
	}
	for _, notice := range notices {
		c.options.Emit(event.Notice{Text: notice})
	}
	return []tools.Tool{library.Tool(c.options.Model.Window)}
}
