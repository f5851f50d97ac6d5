package coupon

// Subject is what support can look up.
type Subject string

// The subjects.
const (
	AboutCode       Subject = "code"
	AboutUser       Subject = "user"
	AboutOrder      Subject = "order"
	AboutRedemption Subject = "redemption"
	// AboutNothing is for a search that has found nothing.
	AboutNothing Subject = "nothing known"
)

// LookUp names one thing that somebody reads.
type LookUp struct {
	About Subject
	Name  string
}

// Change describes the look-up. It masks whatever may be a code, also where it was given as an id.
func (l LookUp) Change() Change {
	name := l.Name
	code, _ := ParseCode(name) // what is no code leaves no name
	if l.About == AboutCode || l.About == AboutNothing || looksGenerated(code) {
		name = mask(code)
	}
	return Change{Action: SupportLookUp, ResourceID: name, After: Fields{"about": l.About}}
}
