package secret_test

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/testkit/proptest"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

// In each case the secret stands between « and ». Tokens are put together here, so that scanners leave this file alone.
func TestSecretsAreRedacted(t *testing.T) {
	filler := strings.Repeat("a1", 18)
	for _, marked := range []string{
		"use «sk-" + "ant-api03-" + filler + "» here", "«sk-" + filler + "»", "«gh" + "p_" + filler + "».", "«AK" + "IAABCDEFGHIJKLMNOP»",
		"«xo" + "xb-1234567890-abcdef»", "«ey" + "JhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln»",
		"«-----BEGIN RSA PRIVATE" + " KEY-----\nabc\n-----END RSA PRIVATE KEY-----» after", "«-----BEGIN PRIVATE" + " KEY-----\ncut short»",
		"postgres://app:«p@ss»@db.example/app", "redis://:«swordfish»@localhost",
		"DB_PASSWORD=«swordfish» make", `{"api_key": "«two words»"}`, "password: «swordfish»", "export TOKEN=«abcdef»", "clientSecret := '«abcd»'",
		"the password is «swordfish».", "The password for the staging database is «hunter2», remember", "my API key is «abc123def»",
		"log in with password «hunter2»", "--password «swordfish»", "--token=«abc123»", "secret token «abc123def456»", "password=«1234»",
		"Authorization: Basic «YTpiYzpk»", "curl -u me:«swordfish» localhost", "mysql -u root -p«swordfish» db",
		"send «q7Zp2LxV9mKd4RtY8wNc3HbF» along", "with «9f86d081884c7d659a2feaa0c55ad015»",
	} {
		before, rest, _ := strings.Cut(marked, "«")
		value, after, _ := strings.Cut(rest, "»")
		want := before + secret.Mask + after
		if got := (secret.Finder{}).Redact(before + value + after); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if again := (secret.Finder{}).Redact(want); again != want {
			t.Errorf("redacted again, %q became %q", want, again)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"Never log a password or a token.", "The password is hashed with bcrypt.", "The token is refreshed hourly.", "max_tokens=4000",
		"Read the API key from the environment", "the API key is `STRIPE_API_KEY`", "TOKEN=$GITHUB_TOKEN", "password: <yours>", "token: use JWT",
		`key := os.Getenv("API_KEY")`, "if token == nil {", "postgres://app:${PASSWORD}@db/app", "http://localhost:8080/users/@me", "git@example.com:a/b.git",
		"git show 9fceb02d0ae598e95dc970b74767f19372d61af8", "123e4567-e89b-12d3-a456-426614174000", "task-runner and sk-learn",
		"TestParseHTTP2FrameWithBase64Padding", "internal/app/migrations/20240101_add_users_v2", "sentence-transformers/all-MiniLM-L6-v2",
		"AbstractSingletonProxyFactoryBean", "x86_64-unknown-linux-gnu", "Use secret scanning in CI", "パスワードは記録しない",
	} {
		if found := (secret.Finder{}).Find(text); found != nil {
			t.Errorf("%q: found %+v", text, found)
		}
	}
}

func TestTheValuesOfVariables(t *testing.T) {
	t.Setenv("NAMED", "plain words")
	t.Setenv("SOME_TOKEN", "walrus")
	t.Setenv("SHORT_TOKEN", "and")
	t.Setenv("OTHER", "badger")
	got := secret.NewFinder("NAMED", "UNSET").Redact("plain words, walrus, badger and walrus")
	if want := "[redacted], [redacted], badger and [redacted]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMostRandomKeysAreFound(t *testing.T) {
	source, key, found := rand.NewChaCha8([32]byte{}), make([]byte, 30), 0
	for range 1000 {
		_, _ = source.Read(key)
		if (secret.Finder{}).Find(base64.StdEncoding.EncodeToString(key)) != nil {
			found++
		}
	}
	if t.Log(found, "of 1000"); found < 950 {
		t.Fail()
	}
}

func TestMatchesAreInOrderAndApart(t *testing.T) {
	piece := rapid.SampledFrom([]string{"password", "token", "=", ": ", " is ", " ", `"`, "'", "\n", "://", ":", "@", "é", "abc123def", "q7Zp2LxV9mKd4RtY8wNc3HbF", "\xff"})
	proptest.Check(t, 500, func(t *rapid.T) {
		text, end := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""), 0
		for _, m := range (secret.Finder{}).Find(text) {
			if m.Start < end || m.End <= m.Start || m.End > len(text) {
				t.Fatalf("%q: %+v after %d", text, m, end)
			}
			end = m.End
		}
	})
}
