package main

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"github.com/gowebpki/jcs"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type claims struct {
	jwt.RegisteredClaims
	Purpose    string `json:"purpose"`
	Env        string `json:"env"`
	Shop       string `json:"shop"`
	Tool       string `json:"tool"`
	ArgsSHA256 string `json:"args_sha256"`
}

// turnpikeTokens makes HTTP middleware that answers 401 unless Turnpike signed the request's token for this app.
func turnpikeTokens(issuer, clientID, env string) (func(http.Handler) http.Handler, error) {
	if issuer == "" || clientID == "" {
		return nil, errors.New("set TURNPIKE_ISSUER and TURNPIKE_CLIENT_ID")
	}
	issuer = strings.TrimRight(issuer, "/")
	keys, err := keyfunc.NewDefault([]string{issuer + "/api/v1/oauth/jwks"})
	if err != nil {
		return nil, err
	}
	parser := jwt.NewParser(
		jwt.WithValidMethods([]string{"ES256"}),
		jwt.WithIssuer(issuer),
		jwt.WithAudience(clientID),
		jwt.WithExpirationRequired(),
		jwt.WithLeeway(5*time.Second),
	)
	return auth.RequireBearerToken(func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		var found claims
		if _, err := parser.ParseWithClaims(token, &found, keys.Keyfunc); err != nil {
			return nil, fmt.Errorf("%w: %v", auth.ErrInvalidToken, err)
		}
		if found.Purpose != "mcp" || found.Env != env {
			return nil, fmt.Errorf("%w: it is for another purpose or environment", auth.ErrInvalidToken)
		}
		return &auth.TokenInfo{Expiration: found.ExpiresAt.Time, Extra: map[string]any{"claims": found}}, nil
	}, nil), nil
}

func claimsOf(call *mcp.CallToolRequest) claims {
	return call.Extra.TokenInfo.Extra["claims"].(claims)
}

// onlyTheApprovedCall lets a token call one tool, with the arguments that were approved. A token for listing calls none.
func onlyTheApprovedCall(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, isCall := request.(*mcp.CallToolRequest); isCall {
			canonical, err := jcs.Transform(call.Params.Arguments)
			digest := sha256.Sum256(canonical)
			token := claimsOf(call)
			if err != nil || call.Params.Name != token.Tool || base64.RawURLEncoding.EncodeToString(digest[:]) != token.ArgsSHA256 {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "The token was issued for another call."}
			}
		}
		return next(ctx, method, request)
	}
}
