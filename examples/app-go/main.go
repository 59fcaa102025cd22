// An app on the official Go SDK. Run `go run .` with the variables of docs/apps.md.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Stands in for your database.
var (
	notesByShop = map[string][]string{}
	notesLock   sync.Mutex
)

type note struct {
	Text string `json:"text" jsonschema:"What the note says"`
}

type noteList struct {
	Notes []string `json:"notes"`
}

func listNotes(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, noteList, error) {
	notesLock.Lock()
	defer notesLock.Unlock()
	return nil, noteList{append([]string{}, notesByShop[claimsOf(call).Shop]...)}, nil
}

func addNote(_ context.Context, call *mcp.CallToolRequest, input note) (*mcp.CallToolResult, any, error) {
	notesLock.Lock()
	defer notesLock.Unlock()
	shop := claimsOf(call).Shop
	notesByShop[shop] = append(notesByShop[shop], input.Text)
	text := fmt.Sprintf("Saved note %d.", len(notesByShop[shop]))
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

func main() {
	requireToken, err := turnpikeTokens(
		os.Getenv("TURNPIKE_ISSUER"),
		os.Getenv("TURNPIKE_CLIENT_ID"),
		cmp.Or(os.Getenv("TURNPIKE_APP_ENV"), "production"),
	)
	if err != nil {
		log.Fatal(err)
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)
	server.AddReceivingMiddleware(onlyTheApprovedCall)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "list_notes", Description: "Lists the shop's notes.", Annotations: readOnly}, listNotes)
	mcp.AddTool(server, &mcp.Tool{Name: "add_note", Description: "Saves a note for the shop."}, addNote)

	options := &mcp.StreamableHTTPOptions{Stateless: true}
	http.Handle("/mcp", requireToken(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)))

	listener, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "3000"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Listening at http://%s/mcp\n", listener.Addr())
	log.Fatal((&http.Server{ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
}
