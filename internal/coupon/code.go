package coupon

import (
	"crypto/rand"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// MintedLength is the length of every code that Dibs makes, prefix and check character included.
	MintedLength = 25

	maxPrefixLength = 5
	minCodeLength   = 4
	maxCodeLength   = 64

	// alphabet leaves out 0, O, 1, I and L, which readers confuse. Its size is prime, which is
	// what lets a weighted sum catch every slip and every swap.
	alphabet = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
	radix    = len(alphabet)
)

// Why a text is no code. Each reads on from the name of a field.
var (
	ErrCodeTooShort  = errors.New("is too short: a code has 4 to 64 letters, digits or _")
	ErrCodeTooLong   = errors.New("is too long: a code has 4 to 64 letters, digits or _")
	ErrCodeCharacter = errors.New("has a character that is not a letter, a digit or _")
)

// ParseCode returns the stored form of a code as someone typed or pasted it.
func ParseCode(typed string) (string, error) {
	code := strings.Map(dropSeparator, strings.ToUpper(norm.NFKC.String(typed)))
	// Dropping a separator can bring a letter and its accent together.
	code = norm.NFKC.String(code)
	switch length := utf8.RuneCountInString(code); {
	case strings.ContainsFunc(code, foreignToCodes):
		return "", ErrCodeCharacter
	case length < minCodeLength:
		return "", ErrCodeTooShort
	case length > maxCodeLength:
		return "", ErrCodeTooLong
	}
	return code, nil
}

// Code parses a code for a request's field.
func (p *Problems) Code(field, typed string) string {
	code, err := ParseCode(typed)
	if err != nil {
		p.Add(field, err.Error())
	}
	return code
}

func dropSeparator(r rune) rune {
	if r == '-' || unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.In(r,
		unicode.Dash, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return -1
	}
	return r
}

// foreignToCodes lets marks through because Thai and the Indic scripts write vowels with them.
func foreignToCodes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '_'
}

// MintCode makes a new code: the prefix, random characters and a check character.
func MintCode(prefix string) string {
	var code [MintedLength]byte
	var entropy [32]byte
	for filled := copy(code[:], prefix); filled < MintedLength-1; {
		_, _ = rand.Read(entropy[:]) // documented never to fail
		for _, random := range entropy {
			digit := int(random) % (radix + 1)
			// Where a prefix may stand, characters outside the alphabet count as digit 0. Leaving
			// that digit out there makes a slip to one of them change the sum as well.
			if digit == radix || digit == 0 && filled < maxPrefixLength || filled == MintedLength-1 {
				continue
			}
			code[filled] = alphabet[digit]
			filled++
		}
	}
	code[MintedLength-1] = checkCharacter(code[:MintedLength-1])
	return string(code[:])
}

// LooksMistyped reports whether a code has the length of a minted one but cannot have been minted.
func LooksMistyped(code string) bool {
	if len(code) != MintedLength {
		return false
	}
	outsideAlphabet := func(r rune) bool { return !strings.ContainsRune(alphabet, r) }
	return strings.ContainsFunc(code[maxPrefixLength:], outsideAlphabet) ||
		code[MintedLength-1] != checkCharacter([]byte(code[:MintedLength-1]))
}

// checkCharacter brings the sum of all digits, weighted 25 down to 1, to a multiple of the radix.
func checkCharacter(body []byte) byte {
	sum := 0
	for i, character := range body {
		sum += (MintedLength - i) * max(strings.IndexByte(alphabet, character), 0)
	}
	return alphabet[(radix-sum%radix)%radix]
}
