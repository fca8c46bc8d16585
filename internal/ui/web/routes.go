package web

import (
	"net/http"
	"strings"
)

const apiPath = "/api/v1"

// route is a method and a path below apiPath, as docs/reference.md names them.
type route struct {
	pattern string
	handle  handler
}

func (s *Server) routes() []route {
	return []route{
		{"GET /projects", s.listProjects},
		{"GET /folders", s.listFolders},
		{"POST /highlight", highlight},

		{"GET /sessions", s.listSessions},
		{"GET /sessions/{session}", s.showSession},
		{"DELETE /sessions/{session}", s.deleteSession},
		{"POST /sessions/{session}/archive", s.archiveSession(true)},
		{"POST /sessions/{session}/restore", s.archiveSession(false)},
		{"POST /sessions/{session}/branch", s.branchSession},
		{"GET /sessions/{session}/export", s.exportSession},

		{"GET /chats", s.listChats},
		{"POST /chats", s.openChat},
		{"GET /chats/{chat}", s.inChat(showChat)},
		{"DELETE /chats/{chat}", s.inChat(s.closeChat)},
		{"GET /chats/{chat}/events", s.inChat(s.streamEvents)},
		{"GET /chats/{chat}/history", s.inChat(showHistory)},
		{"POST /chats/{chat}/input", s.inChat(submitInput)},
		{"POST /chats/{chat}/stop", s.inChat(stopChat)},
		{"POST /chats/{chat}/answer", s.inChat(answerQuestion)},
		{"POST /chats/{chat}/mode", s.inChat(chooseMode)},
		{"GET /chats/{chat}/models", s.inChat(s.listModels)},
		{"POST /chats/{chat}/complete", s.inChat(completeInput)},
		{"GET /chats/{chat}/commands", s.inChat(listCommands)},

		{"GET /chats/{chat}/changes", s.inChat(s.showChanges)},
		{"POST /chats/{chat}/undo", s.inChat(undoTask)},
		{"GET /chats/{chat}/file", s.inChat(s.showFile)},
		{"POST /chats/{chat}/side", s.inChat(s.openSide)},
		{"POST /chats/{chat}/search", s.inChat(s.search)},
		{"GET /sessions/{session}/usage", s.showUsage},

		{"GET /sessions/{session}/trace", inspected(showTrace)},
		{"GET /sessions/{session}/requests/{entry}", inspected(showRequest)},
		{"GET /sessions/{session}/context", inspected(showContext)},
		{"GET /sessions/{session}/entries/{entry}", inspected(showPayload)},
		{"POST /chats/{chat}/step", s.inChat(stepChat)},
		{"POST /chats/{chat}/run", s.inChat(runChat)},
		{"POST /chats/{chat}/edit", s.inChat(editRequest)},
		{"POST /chats/{chat}/branch", s.inChat(branchChat)},

		{"GET /plans", s.listPlans},
		{"GET /plans/{plan}", s.showPlan},
		{"PUT /plans/{plan}", s.editPlan},
	}
}

func (s *Server) mux() http.Handler {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, route := range s.routes() {
		method, path, _ := strings.Cut(route.pattern, " ")
		mux.Handle(method+" "+apiPath+path, s.answer(route.handle))
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		mux.Handle(apiPath+path, s.refuseMethod(strings.Join(allowed, ", ")))
	}
	mux.Handle("/api/", s.answer(func(r *http.Request) (any, error) {
		return nil, refuse(http.StatusNotFound, "there is no route %s: docs/reference.md lists them", r.URL.Path)
	}))
	mux.HandleFunc("/", s.serveStatic)
	return mux
}

func (s *Server) refuseMethod(allowed string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", allowed)
		s.fail(w, refuse(http.StatusMethodNotAllowed, "%s takes %s, and not %s", r.URL.Path, allowed, r.Method))
	}
}
