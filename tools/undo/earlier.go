package undo

// Earlier has the files that the task has changed, as they were before it: nil for one that was not there,
// its content for one that wanted accepts, and else nothing but that it was there.
func (r *Recorder) Earlier(wanted func(name string) bool) map[string][]byte {
	earlier := map[string][]byte{}
	for name, changes := range historyOf(only(r.task.applied(), isAction)) {
		before := changes[0].Before
		if before.Kind == absent {
			earlier[name] = nil
			continue
		}
		earlier[name] = []byte{}
		if before.Hash != "" && wanted(name) {
			content, _ := r.task.store.content(before) // without its copy, only its name is known
			earlier[name] = append(earlier[name], content...)
		}
	}
	return earlier
}
