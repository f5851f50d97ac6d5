package coupon

import (
	"slices"
	"strings"
)

// Role is what a credential may do.
type Role string

// The roles. An API key has one of the first four; a shop's JWT makes its subject a Participant.
const (
	Admin       Role = "admin"
	Service     Role = "service"
	Viewer      Role = "viewer"
	Support     Role = "support"
	Participant Role = "participant"
)

// Caller is who made a request.
type Caller struct {
	Role Role
	// KeyID is 0 without a key, and for the admin key that is given in the settings.
	KeyID  int64
	UserID string
	// Segments are those in a participant's token.
	Segments Segments
}

// ActAs returns the user that a request is about. A participant may leave the id out, and may not name another user.
func (c Caller) ActAs(userID string) (string, error) {
	switch {
	case c.Role != Participant:
		return userID, nil
	case userID == "" || userID == c.UserID:
		return c.UserID, nil
	default:
		return "", Refuse(Forbidden, "A participant's token works for its own user only.")
	}
}

// hiddenCode has a fixed length, so that it does not show the length of the code.
const hiddenCode = "********"

// MaskCode returns a code as the caller may see it. A viewer sees the end of a generated code, and nothing of
// one that a person chose, because the campaign's name and ******10 would be enough to guess SPRING10.
func (c Caller) MaskCode(code string) string {
	switch {
	case c.Role != Viewer || code == "":
		return code
	case looksGenerated(code):
		return mask(code)
	default:
		return hiddenCode
	}
}

// MaskPartnerCode returns a partner's code as the caller may see it. A revoke cannot stop such a code, so its
// former winner must not get it from Dibs.
func (c Caller) MaskPartnerCode(code string, status Status) string {
	switch {
	case code == "" || c.Role == Admin:
		return code
	case c.Role == Viewer:
		return hiddenCode
	case status == Revoked:
		return ""
	default:
		return code
	}
}

// MaskNote returns free text about a user, such as the reason for a revoke, as the caller may see it.
func (c Caller) MaskNote(note string) string {
	if c.Role != Viewer || note == "" {
		return note
	}
	return hiddenCode
}

// MaskCancelReason is MaskNote, except for the reasons that Dibs gives itself.
func (c Caller) MaskCancelReason(reason string) string {
	if slices.Contains(OwnCancelReasons, reason) {
		return reason
	}
	return c.MaskNote(reason)
}

// CheckCodeSearch stops a viewer from guessing codes. It checks only the form of the code, so its answer does
// not show whether the code exists.
func (c Caller) CheckCodeSearch(code string) error {
	const onlyGenerated = "A viewer can look up only a code that Dibs generated, since others could be guessed. Search by user or order."
	switch {
	case c.Role != Viewer || looksGenerated(code):
		return nil
	case LooksMistyped(code):
		return Refuse(Forbidden, onlyGenerated+" If this is a generated code, its check character shows a typing slip.")
	default:
		return Refuse(Forbidden, onlyGenerated)
	}
}

// MaskPhone returns a phone as the caller may see it.
func (c Caller) MaskPhone(phone string) string {
	if c.Role != Viewer {
		return phone
	}
	return mask(phone)
}

// MaskName returns a name as the caller may see it.
func (c Caller) MaskName(name string) string {
	if c.Role != Viewer || name == "" {
		return name
	}
	if characters := []rune(name); len(characters) > 1 {
		return string(characters[0]) + strings.Repeat("*", len(characters)-1)
	}
	return "*"
}

// mask hides all but the last four characters, and shows at most a third of the text.
func mask(text string) string {
	characters := []rune(text)
	hidden := len(characters) - min(4, len(characters)/3)
	return strings.Repeat("*", hidden) + string(characters[hidden:])
}

// SeesWinnersEarly reports whether the caller may know who has won before the announcement.
func (c Caller) SeesWinnersEarly() bool {
	return c.Role == Admin || c.Role == Viewer || c.Role == Support
}
