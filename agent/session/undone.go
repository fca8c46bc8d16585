package session

// Redone is the Status of an [Undone] entry whose task was made again.
const Redone = "redone"

// UndoVerb says what the user did at an [Undone] entry.
func (e Entry) UndoVerb() string {
	if e.Status == Redone {
		return "redid"
	}
	return "undid"
}
