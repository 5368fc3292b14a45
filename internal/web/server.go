// Package web serves `dashboard --web`: the sessions of a home, live, to a browser on the same machine.
package web

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"agent-tty/export/viewer"
	"agent-tty/internal/operation"
	"agent-tty/protocol"
)

//go:embed assets
var assets embed.FS

const (
	loopbackAddress   = "127.0.0.1"
	maxPort           = 65535
	readHeaderTimeout = 10 * time.Second
)

// Options configure a Server.
type Options struct {
	Port         int    // 0 selects a free one
	Session      string // the ID or name of the session to select first
	IncludeEnded bool
	AllowWrite   bool
}

// Server is a dashboard that is listening on the loopback interface.
type Server struct {
	caller   *operation.Caller
	options  Options
	listener net.Listener
	port     string
	token    string
	page     []byte
	policy   string
	// sessionInfos caches each sessionInfo by ID. Only its status can change.
	sessionInfos sync.Map
}

// Listen binds the port and generates the token. Serve then answers requests.
func Listen(caller *operation.Caller, options Options) (*Server, error) {
	if options.Port < 0 || options.Port > maxPort {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "--port must be from 0 to %d, got %d", maxPort, options.Port)
	}
	if options.Session != "" {
		sessionDir, err := caller.Home.FindSession(options.Session)
		if err != nil {
			return nil, err
		}
		options.Session = sessionDir.ID
	}
	listener, err := net.Listen("tcp4", net.JoinHostPort(loopbackAddress, strconv.Itoa(options.Port)))
	if err != nil {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "cannot listen on port %d: %v", options.Port, err).
			WithHint("Choose another --port, or omit it to get a free one.")
	}
	server := &Server{caller: caller, options: options, listener: listener, token: rand.Text()}
	_, server.port, _ = net.SplitHostPort(listener.Addr().String())
	server.buildPage()
	return server, nil
}

// GetURL returns the address of the page, including the token.
func (s *Server) GetURL() string {
	return "http://" + s.listener.Addr().String() + "/?token=" + s.token
}

// Serve answers requests until ctx is done.
func (s *Server) Serve(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.servePage)
	routes.HandleFunc("GET /live", s.serveLive)
	routes.Handle("GET /sessions", newJSONHandler(s.listSessions))
	routes.Handle("GET /screen", newJSONHandler(s.readScreen))
	routes.Handle("GET /history", newJSONHandler(s.readHistory))
	httpServer := &http.Server{
		Handler:           s.requireAuthorization(routes),
		ReadHeaderTimeout: readHeaderTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { httpServer.Close() })()
	if err := httpServer.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) requireAuthorization(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", s.policy)
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		if err := s.authorizeRequest(request); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, request)
	})
}

// authorizeRequest checks Host against DNS rebinding, Origin against other sites, and the token against other local users.
// The token is not kept in a cookie, because a browser sends cookies to every port of a host.
func (s *Server) authorizeRequest(request *http.Request) error {
	if request.Host != loopbackAddress+":"+s.port && request.Host != "localhost:"+s.port {
		return fmt.Errorf("the Host header must be %s:%s or localhost:%[2]s, got %q", loopbackAddress, s.port, request.Host)
	}
	for _, origin := range request.Header.Values("Origin") {
		if origin != "http://"+request.Host {
			return fmt.Errorf("the Origin header must be http://%s, got %q", request.Host, origin)
		}
	}
	if subtle.ConstantTimeCompare([]byte(request.URL.Query().Get("token")), []byte(s.token)) != 1 {
		return errors.New("the token parameter is missing or wrong; open the URL that `agent-tty dashboard --web` printed")
	}
	return nil
}

func readAsset(name string) string {
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err) // every name is a constant
	}
	return string(data)
}

func (s *Server) buildPage() {
	script := readAsset("history.js") + readAsset("input.js") + readAsset("dashboard.js")
	bundle := viewer.BuildBundle(script, readAsset("dashboard.css"))
	s.policy = bundle.FormatSecurityPolicy("connect-src 'self'; frame-ancestors 'none'")
	fields := map[string]string{
		"script": bundle.Script, "style": bundle.Style, "access": "read",
		"session": html.EscapeString(s.options.Session), "all": strconv.FormatBool(s.options.IncludeEnded),
	}
	if s.options.AllowWrite {
		fields["access"] = "write"
	}
	var page bytes.Buffer
	_ = viewer.ExpandTemplate(&page, readAsset("dashboard.html"), func(name string) error { // a Buffer never fails
		_, err := page.WriteString(fields[name])
		return err
	})
	s.page = page.Bytes()
}

func (s *Server) servePage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(s.page) // the browser may have disconnected
}

func newJSONHandler[Result any](handle func(*http.Request) (Result, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		result, err := handle(request)
		switch {
		case protocol.HasCode(err, protocol.CodeSessionNotFound):
			http.Error(w, formatError(err), http.StatusNotFound)
		case protocol.HasCode(err, protocol.CodeInvalidInput):
			http.Error(w, formatError(err), http.StatusBadRequest)
		case err != nil:
			http.Error(w, formatError(err), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // the browser may have disconnected
		}
	})
}

func formatError(err error) string {
	failure := protocol.ToError(err)
	return fmt.Sprintf("%s (%s). %s", failure.Message, failure.Code, failure.Hint)
}
