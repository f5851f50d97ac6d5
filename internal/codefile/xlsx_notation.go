package codefile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// columnName returns A for column 0 and AA for column 26.
func columnName(column int) string {
	letter := string(rune('A' + column%26))
	if column < 26 {
		return letter
	}
	return columnName(column/26-1) + letter
}

// columnOf returns the column of a reference such as B7. It gives up at maxColumns.
func columnOf(reference string) int {
	number := 0
	for _, letter := range reference {
		if letter < 'A' || letter > 'Z' || number > maxColumns {
			break
		}
		number = number*26 + int(letter-'A') + 1
	}
	return number - 1
}

// xlsx spells a character that XML cannot carry as _x001F_.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func escapeCellText(text string) string {
	outsideXML := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' || r == 0xfffe || r == 0xffff }
	if !strings.Contains(text, "_x") && !strings.ContainsFunc(text, outsideXML) {
		return text
	}
	var escaped strings.Builder
	for i, r := range text {
		if outsideXML(r) || strings.HasPrefix(text[i:], "_x") {
			fmt.Fprintf(&escaped, "_x%04X_", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func unescapeCellText(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		character, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern has checked it
		return string(rune(character))
	})
}
