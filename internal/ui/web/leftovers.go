package web

import (
	"context"
	"slices"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app/chat"
)

// leftovers are what an idle chat had beside its journal. It closes, so that a terminal can open the session, and
// the next chat for that session takes them over.
type leftovers struct {
	session string
	shells  []placedShell
	unheard chat.ShellLog
	side    *liveChat          // or nil
	letGo   context.CancelFunc // lets side close
}

// placedShell is a step of a !command, which came after so many of the user's messages.
type placedShell struct {
	after int
	step  chat.Shell
}

func (m snapshot) shells() (shells []placedShell) {
	said := m.said
	for _, r := range slices.Backward(m.records) { // as the oldest may have been forgotten
		switch e := r.event.(type) {
		case event.Said:
			said--
		case chat.Shell:
			shells = append(shells, placedShell{said, e})
		}
	}
	slices.Reverse(shells)
	return shells
}

// usedSide is c's side conversation, if anything has been said in it.
func (c *liveChat) usedSide() *liveChat {
	side := c.side.Load()
	if side == nil {
		return nil
	}
	if now, _ := side.feed.watch(); now.said == 0 || now.closed {
		return nil
	}
	return side
}

// lingers reports a chat that has leftovers, and no session by which to find them again. It stays open.
func (c *liveChat) lingers() bool {
	if c.aside || c.Tree(c.session()).Latest().Last(session.Task).ID != 0 {
		return false
	}
	now, _ := c.feed.watch()
	return len(now.drafts) > 0 || now.shells() != nil || c.usedSide() != nil
}

// keepLeftovers takes those of a chat that has been released.
func (cs *chats) keepLeftovers(c *liveChat) {
	now, _ := c.feed.watch()
	left := leftovers{session: c.session(), shells: now.shells(), unheard: c.Unheard(), side: c.usedSide()}
	if left.shells == nil && left.side == nil {
		return
	}
	hold, letGo := context.WithCancel(context.Background())
	left.letGo = letGo
	if left.side != nil {
		cs.use(hold, left.side.id)
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.left = append(cs.left, left)
	if len(cs.left) > maxChats {
		cs.left[0].letGo()
		cs.left = slices.Delete(cs.left, 0, 1)
	}
}

// takeLeftovers gives none if none match. The caller must let go of them.
func (cs *chats) takeLeftovers(matches func(leftovers) bool) leftovers {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	at := slices.IndexFunc(cs.left, matches)
	if at < 0 {
		return leftovers{letGo: func() {}}
	}
	left := cs.left[at]
	cs.left = slices.Delete(cs.left, at, at+1)
	return left
}

// makeRoom closes the oldest chat that is only kept for its leftovers, if no more chats can be opened.
func (cs *chats) makeRoom() {
	all := cs.all()
	if len(all) < maxChats {
		return
	}
	left := cs.takeLeftovers(func(l leftovers) bool { return l.side != nil })
	left.letGo()
	if left.side != nil {
		cs.close(left.side)
		return
	}
	at := slices.IndexFunc(all, func(c *liveChat) bool { return cs.isUnused(c) && !c.working() && c.lingers() })
	if at >= 0 {
		cs.close(all[at])
	}
}

func (cs *chats) isUnused(c *liveChat) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return c.users == 0
}
