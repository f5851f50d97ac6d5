package language

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPreferred(t *testing.T) {
	for header, want := range map[string]Language{
		"":                           English,
		"*":                          English,
		"fr":                         English,
		"not a header;;":             English,
		"ko":                         Korean,
		"KO-kr":                      Korean,
		"ko-KR,ko;q=0.9,en-US;q=0.8": Korean,
		"en-US,en;q=0.9,ko;q=0.8":    English,
		"en;q=0.2, ko;q=0.8":         Korean,
		"ja, ko;q=0.5":               Korean,
		"ko;q=0":                     English,
	} {
		assert.Equal(t, want, Preferred(header), header)
	}
}
