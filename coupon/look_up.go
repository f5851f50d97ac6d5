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

// Change describes the look-up. A text that has found nothing may be a mistyped code, and so is masked like one.
func (l LookUp) Change() Change {
	name := l.Name
	if l.About == AboutCode || l.About == AboutNothing {
		code, _ := ParseCode(name) // what is no code leaves no name
		name = mask(code)
	}
	return Change{Action: SupportLookUp, ResourceID: name, After: Fields{"about": l.About}}
}
