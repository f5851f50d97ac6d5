package entry

import (
	"fmt"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/language"
)

// translation is the page's text in one language. entry.js fills in the {placeholders}.
type translation struct {
	language, other language.Language
	otherName       string

	off, upTo, gift, freeShipping, giftCard string
	minimum, someItems, limit, dailyLimit   string

	opensIn, closesIn, resultsIn, days                  string
	name, phone, enter, claim, privacy                  string
	entered, resultsAt, counting                        string
	won, notWon, thanks, round, copy, copied, qr, until string
	soldOut, allTaken, closed, paused, comeBack         string
	signIn, signInHow, tryAsGuest, switchGuest          string

	badName, badPhone, phoneTaken, waiting, gaveUp      string
	unavailable, tryAgain, missing, checkLink, noScript string
}

var english = translation{
	language: language.English, other: language.Korean, otherName: "한국어",

	off: "%s off", upTo: "Up to %s", gift: "Free gift", freeShipping: "Free shipping", giftCard: "%s gift card",
	minimum: "On orders of %s or more", someItems: "On selected items",
	limit: "For the first %s", dailyLimit: "For the first %s each day",

	opensIn: "Opens in", closesIn: "Closes in", resultsIn: "Results in", days: "{days}d",
	name: "Name", phone: "Phone", enter: "Enter", claim: "Get the coupon", privacy: "Your name and phone are kept only if you win.",
	entered: "You have entered", resultsAt: "Results on {time}", counting: "The results are being counted.",
	won: "You have won!", notWon: "Not this time", thanks: "Thank you for taking part.", round: "Round {round}",
	copy: "Copy the code", copied: "Copied", qr: "The code as a QR code", until: "Use it before {time}",
	soldOut: "Sold out", allTaken: "Every coupon has been taken.", closed: "Entry has closed",
	paused: "Paused for a moment", comeBack: "This page will carry on by itself.",
	signIn: "Sign in first", signInHow: "Open this page from the shop, after you have signed in there.",
	tryAsGuest: "Try it as a made-up user", switchGuest: "Try as another user",

	badName: "Enter your name, in at most 100 characters.", badPhone: "Check the phone number.",
	phoneTaken:  "Someone has already entered with this number.",
	waiting:     "Many people are here. Keep this page open: it is still trying.",
	gaveUp:      "There was no answer. Press the button again: you cannot be counted twice.",
	unavailable: "We will be right back", tryAgain: "Reload the page in a moment.",
	missing: "There is no such event", checkLink: "Check the link that you were given.", noScript: "This page needs JavaScript.",
}

var korean = translation{
	language: language.Korean, other: language.English, otherName: "English",

	off: "%s 할인", upTo: "최대 %s", gift: "사은품 증정", freeShipping: "무료 배송", giftCard: "%s 상품권",
	minimum: "%s 이상 주문 시", someItems: "일부 상품에 적용",
	limit: "선착순 %s명", dailyLimit: "매일 선착순 %s명",

	opensIn: "시작까지", closesIn: "마감까지", resultsIn: "발표까지", days: "{days}일",
	name: "이름", phone: "휴대폰 번호", enter: "응모하기", claim: "쿠폰 받기", privacy: "이름과 번호는 당첨된 경우에만 보관됩니다.",
	entered: "응모가 완료되었습니다", resultsAt: "결과 발표: {time}", counting: "결과를 집계하고 있습니다.",
	won: "당첨을 축하합니다!", notWon: "아쉽게도 당첨되지 않았습니다", thanks: "참여해 주셔서 감사합니다.", round: "{round}회차",
	copy: "코드 복사", copied: "복사했습니다", qr: "쿠폰 QR 코드", until: "{time} 전까지 사용할 수 있습니다",
	soldOut: "모두 소진되었습니다", allTaken: "준비한 쿠폰이 모두 지급되었습니다.", closed: "응모가 마감되었습니다",
	paused: "잠시 중단되었습니다", comeBack: "다시 시작되면 이 화면에서 바로 참여할 수 있습니다.",
	signIn: "로그인이 필요합니다", signInHow: "쇼핑몰에 로그인한 뒤 이벤트 링크를 다시 열어 주세요.",
	tryAsGuest: "임시 사용자로 체험하기", switchGuest: "다른 사용자로 체험하기",

	badName: "이름을 100자 이내로 입력해 주세요.", badPhone: "번호를 다시 확인해 주세요.",
	phoneTaken:  "이미 응모에 사용된 번호입니다.",
	waiting:     "접속이 많아 다시 시도하고 있습니다. 화면을 닫지 말아 주세요.",
	gaveUp:      "응답이 없습니다. 버튼을 다시 눌러 주세요. 중복으로 처리되지 않습니다.",
	unavailable: "잠시 접속이 원활하지 않습니다", tryAgain: "잠시 후 새로고침해 주세요.",
	missing: "이벤트를 찾을 수 없습니다", checkLink: "받으신 링크를 다시 확인해 주세요.", noScript: "이 페이지에는 JavaScript가 필요합니다.",
}

func (t *translation) money(amount int64, currency string) string {
	if t.language == language.Korean && currency == "KRW" {
		return web.Count(amount) + "원"
	}
	return web.Money(amount, currency)
}

func (t *translation) reward(c *coupon.Campaign) string {
	//exhaustive:enforce
	switch c.Reward.Type {
	case coupon.DiscountRate:
		return fmt.Sprintf(t.off, web.Percent(c.Reward.Percent))
	case coupon.DiscountAmount:
		return fmt.Sprintf(t.off, t.money(c.Reward.Amount, c.Currency))
	case coupon.ItemGift:
		return t.gift
	case coupon.FreeShipping:
		return t.freeShipping
	case coupon.Balance:
		return fmt.Sprintf(t.giftCard, t.money(c.Reward.Amount, c.Currency))
	case coupon.PartnerCode:
		return t.gift
	default:
		return string(c.Reward.Type)
	}
}

func (t *translation) terms(c *coupon.Campaign) (terms []string) {
	first := t.limit
	if c.Timetable.Repeats() {
		first = t.dailyLimit
	}
	if limit := c.CurrentRound(clock.Now()).Limit; limit != coupon.Unlimited {
		terms = append(terms, fmt.Sprintf(first, web.Count(limit)))
	}
	if c.Reward.MaxAmount > 0 {
		terms = append(terms, fmt.Sprintf(t.upTo, t.money(c.Reward.MaxAmount, c.Currency)))
	}
	if c.MinOrderAmount > 0 {
		terms = append(terms, fmt.Sprintf(t.minimum, t.money(c.MinOrderAmount, c.Currency)))
	}
	if !c.AppliesTo.IsZero() {
		terms = append(terms, t.someItems)
	}
	return terms
}
