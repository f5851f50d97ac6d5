package qr

import (
	"bytes"
	"image/png"
	"strings"
	"testing"

	scanner "github.com/piglig/go-qr"
	"github.com/stretchr/testify/require"
)

func TestAnotherLibraryReadsTheBareCode(t *testing.T) {
	for _, code := range []string{"LUNCH7XK29MNPQ3RSTUV4WXYZ", "0004170", "NEW_YEAR", "가을할인01", "新春割引", strings.Repeat("쿠", 64)} {
		file, err := PNG(code)
		require.NoError(t, err)
		picture, err := png.Decode(bytes.NewReader(file))
		require.NoError(t, err)
		read, err := scanner.Decode(picture)
		require.NoError(t, err)
		require.Equal(t, code, read)
	}
}
