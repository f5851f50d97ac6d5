package entry

import "github.com/dibs/dibs/internal/language"

// translation is the page's text in one language. view.js fills in the {placeholders}.
type translation struct {
	language, other language.Language
	otherName       string

	// The offer.
	off, upTo, gift, freeShipping, giftCard, giftCode, minimum, someItems string
	firstCome, byLot, eachDay, eachRound, tier, winCap                    string

	// The current round.
	opensIn, closesIn, days, round, checking             string
	name, phone, enter, claim, privacy, contenderPrivacy string
	soldOut, allTaken, closed, paused, comeBack          string
	signIn, signInAgain, signInHow, lapses               string
	tryAsGuest, switchGuest                              string

	// The user's own rounds.
	entered, resultsAt, resultsIn, counting, calledOff, placeKept, couponFollows string
	notWon, thanks, ranked, onWaitlist                                           string
	noEntry, noEarlierEntry, olderOnRequest, showOlder                           string
	won, used, revoked, expired, ended                                           string
	until, from, held, couponPaused, unusable, balance, atPartner                string
	copy, copied, qr, showQR                                                     string

	// The lot.
	aboutLot, lotOfAll, lotOfFirst, minutes, seconds, commitment string
	checkTicket, yourTicket, lastTicket, seedNoted, seedNotNoted string
	ticketWins, ticketPromoted, ticketLoses, ticketPassedOver    string
	drawWrong, drawUnavailable                                   string

	// Problems.
	badName, badPhone, badInternationalPhone, phoneTaken string
	busy, offline, unreachable, gaveUp                   string
	tooLate, roundSoldOut, notEligible, atLimit, refused string
	unavailable, tryAgain, missing, checkLink, noScript  string
}

var english = translation{
	language: language.English, other: language.Korean, otherName: "한국어",

	off: "%s off", upTo: "Up to %s", gift: "Free gift", freeShipping: "Free shipping", giftCard: "%s gift card", giftCode: "Gift code",
	minimum: "On orders of %s or more", someItems: "On selected items",
	firstCome: "For the first %s", byLot: "%s drawn by lot", eachDay: "%s each day", eachRound: "%s each round",
	tier: "Place %s: %s", winCap: "Wins for each person: %s",

	opensIn: "Opens in", closesIn: "Closes in", days: "{days}d {clock}", round: "Round {round}", checking: "Looking for your entry…",
	name: "Name", phone: "Phone", enter: "Enter", claim: "Get the coupon",
	privacy:          "Your name and phone are kept only if you win.",
	contenderPrivacy: "Once entry has closed, your name and phone are kept only if you win or are on a waitlist.",
	soldOut:          "Sold out", allTaken: "Every coupon has been taken.", closed: "Entry has closed",
	paused: "Paused for a moment", comeBack: "This page will carry on by itself.",
	signIn: "Sign in first", signInAgain: "Your sign-in has run out", signInHow: "Open this page from the shop, after you have signed in there.",
	lapses:     "Your sign-in runs out before the opening. Open this page from the shop again shortly before then.",
	tryAsGuest: "Try it as a made-up user", switchGuest: "Try as another user",

	entered: "You have entered", resultsAt: "Results on {time}", resultsIn: "Results in", counting: "The results are being counted.",
	calledOff: "The shop has ended this event, so no coupon from it can be used.",
	placeKept: "Your place is kept", couponFollows: "Your coupon will show here as soon as it is ready.",
	notWon: "Not this time", thanks: "Thank you for taking part.", ranked: "You were number {number}. Thank you for taking part.",
	onWaitlist: "You are number {number} on the waitlist. If a place falls free, the coupon will show here.",
	noEntry:    "No entry of yours is known", noEarlierEntry: "No earlier entry of yours is known",
	olderOnRequest: "Did you enter earlier?", showOlder: "Show my earlier results",
	won: "You have won!", used: "This coupon has been used", revoked: "The shop has withdrawn this coupon",
	expired: "This coupon has expired", ended: "This offer has ended",
	until: "Use it before {until}", from: "It works from {from}", held: "It is held for an order that you have not finished.",
	couponPaused: "The shop has paused this offer, so the coupon does not work for now.",
	unusable:     "This coupon does not work for now.",
	balance:      "{balance} left", atPartner: "Use this code with the company that made it.",
	copy: "Copy the code", copied: "Copied", qr: "The code as a QR code", showQR: "Show the QR code",

	aboutLot: "How the lot works", lotOfAll: "Everyone who enters has the same chance.",
	lotOfFirst: "Everyone who enters in the first %s has the same chance. Later entrants come after them, in order.", minutes: "%s min", seconds: "%s s",
	commitment:  "The draw is fixed in advance, and this is its fingerprint. After the results you can check your own ticket against it.",
	checkTicket: "Check my ticket", yourTicket: "Your ticket", lastTicket: "Last winning ticket",
	seedNoted:    "The draw fits the fingerprint that this browser saw before the results.",
	seedNotNoted: "The draw fits its published fingerprint, which this browser did not see beforehand.",
	ticketWins:   "The result is right: your ticket wins.", ticketLoses: "The result is right: the winners had lower tickets.",
	ticketPromoted:   "The result is right: your ticket has moved up from the waitlist.",
	ticketPassedOver: "Your ticket was low enough, and was passed over under the event's rules.",
	drawWrong:        "The draw does not check out. Reload the page and, if this stays, tell the shop.", drawUnavailable: "The draw cannot be read just now. Try again.",

	badName: "Enter your name, in at most 100 characters.", badPhone: "Check the phone number.",
	badInternationalPhone: "Check the phone number, and start it with + and the country code.",
	phoneTaken:            "Someone has already entered with this number.",
	busy:                  "Many people are here. Keep this page open: it is still trying.",
	offline:               "You are offline. This page will try again by itself.",
	unreachable:           "The server cannot be reached just now. This page will try again by itself.",
	gaveUp:                "There was no answer. Press the button again: you cannot be counted twice.",
	tooLate:               "The round closed before your entry arrived.",
	roundSoldOut:          "That round had sold out.", refused: "That did not go through. Press the button again.",
	notEligible: "This offer is not open to your account.", atLimit: "You have already won as often as one person can.",
	unavailable: "We will be right back", tryAgain: "Reload the page in a moment.",
	missing: "There is no such event", checkLink: "Check the link that you were given.", noScript: "This page needs JavaScript.",
}

var korean = translation{
	language: language.Korean, other: language.English, otherName: "English",

	off: "%s 할인", upTo: "최대 %s", gift: "사은품 증정", freeShipping: "무료 배송", giftCard: "%s 상품권", giftCode: "모바일 교환권",
	minimum: "%s 이상 주문 시", someItems: "일부 상품에 적용",
	firstCome: "선착순 %s명", byLot: "%s명 추첨", eachDay: "매일 %s", eachRound: "회차마다 %s",
	tier: "%s등: %s", winCap: "1인당 최대 %s회 당첨",

	opensIn: "시작까지", closesIn: "마감까지", days: "{days}일 {clock}", round: "{round}회차", checking: "응모 내역을 확인하고 있습니다…",
	name: "이름", phone: "휴대폰 번호", enter: "응모하기", claim: "쿠폰 받기",
	privacy:          "이름과 번호는 당첨된 경우에만 보관됩니다.",
	contenderPrivacy: "마감 후에는 당첨자와 예비 당첨자의 이름과 번호만 보관됩니다.",
	soldOut:          "모두 소진되었습니다", allTaken: "준비한 쿠폰이 모두 지급되었습니다.", closed: "응모가 마감되었습니다",
	paused: "잠시 중단되었습니다", comeBack: "다시 시작되면 이 화면에서 바로 참여할 수 있습니다.",
	signIn: "로그인이 필요합니다", signInAgain: "로그인이 만료되었습니다", signInHow: "쇼핑몰에 로그인한 뒤 이벤트 링크를 다시 열어 주세요.",
	lapses:     "시작 전에 로그인이 만료됩니다. 시작 직전에 쇼핑몰에서 이벤트 링크를 다시 열어 주세요.",
	tryAsGuest: "임시 사용자로 체험하기", switchGuest: "다른 사용자로 체험하기",

	entered: "응모가 완료되었습니다", resultsAt: "결과 발표: {time}", resultsIn: "발표까지", counting: "결과를 집계하고 있습니다.",
	calledOff: "이벤트가 종료되어 당첨되더라도 쿠폰을 사용할 수 없습니다.",
	placeKept: "순번이 확보되었습니다", couponFollows: "쿠폰이 준비되는 대로 이 화면에 표시됩니다.",
	notWon: "아쉽게도 당첨되지 않았습니다", thanks: "참여해 주셔서 감사합니다.", ranked: "{number}번째였습니다. 참여해 주셔서 감사합니다.",
	onWaitlist: "예비 {number}번입니다. 자리가 나면 이 화면에 쿠폰이 표시됩니다.",
	noEntry:    "확인되는 응모 내역이 없습니다", noEarlierEntry: "확인되는 이전 응모 내역이 없습니다",
	olderOnRequest: "이전에 응모하셨나요?", showOlder: "지난 결과 보기",
	won: "당첨을 축하합니다!", used: "이미 사용한 쿠폰입니다", revoked: "쇼핑몰에서 회수한 쿠폰입니다",
	expired: "사용 기간이 지난 쿠폰입니다", ended: "종료된 행사의 쿠폰입니다",
	until: "{until} 전까지 사용할 수 있습니다", from: "{from}부터 사용할 수 있습니다", held: "결제가 끝나지 않은 주문에 적용되어 있습니다.",
	couponPaused: "행사가 잠시 중단되어 지금은 사용할 수 없습니다.",
	unusable:     "지금은 사용할 수 없는 쿠폰입니다.",
	balance:      "잔액 {balance}", atPartner: "이 코드는 발행한 제휴사에서 사용해 주세요.",
	copy: "코드 복사", copied: "복사했습니다", qr: "쿠폰 QR 코드", showQR: "QR 코드 보기",

	aboutLot: "추첨 방식 안내", lotOfAll: "응모한 모든 분의 당첨 확률이 같습니다.",
	lotOfFirst: "시작 후 %s 안에 응모한 분은 모두 당첨 확률이 같습니다. 그 뒤의 응모는 선착순으로 이어집니다.", minutes: "%s분", seconds: "%s초",
	commitment:  "추첨값은 미리 정해져 있으며, 아래는 그 검증값입니다. 발표 후 내 추첨 번호를 직접 확인할 수 있습니다.",
	checkTicket: "내 추첨 번호 확인", yourTicket: "내 추첨 번호", lastTicket: "마지막 당첨 번호",
	seedNoted:    "추첨값이 발표 전에 이 브라우저에 표시된 검증값과 일치합니다.",
	seedNotNoted: "추첨값이 공개된 검증값과 일치합니다. 이 브라우저에는 발표 전의 검증값이 저장되어 있지 않습니다.",
	ticketWins:   "결과가 맞습니다. 당첨 번호입니다.", ticketLoses: "결과가 맞습니다. 당첨자의 번호가 더 낮았습니다.",
	ticketPromoted:   "결과가 맞습니다. 예비 순번으로 추가 당첨된 번호입니다.",
	ticketPassedOver: "당첨권 번호였으나 이벤트 규정에 따라 제외되었습니다.",
	drawWrong:        "추첨 결과가 일치하지 않습니다. 새로고침 후에도 같다면 쇼핑몰에 문의해 주세요.", drawUnavailable: "지금은 추첨 기록을 불러올 수 없습니다. 다시 시도해 주세요.",

	badName: "이름을 100자 이내로 입력해 주세요.", badPhone: "번호를 다시 확인해 주세요.",
	badInternationalPhone: "번호를 다시 확인하고, +와 국가 번호부터 입력해 주세요.",
	phoneTaken:            "이미 응모에 사용된 번호입니다.",
	busy:                  "접속이 많아 다시 시도하고 있습니다. 화면을 닫지 말아 주세요.",
	offline:               "인터넷에 연결되어 있지 않습니다. 연결되면 자동으로 다시 시도합니다.",
	unreachable:           "지금은 서버에 연결할 수 없습니다. 자동으로 다시 시도합니다.",
	gaveUp:                "응답이 없습니다. 버튼을 다시 눌러 주세요. 중복으로 처리되지 않습니다.",
	tooLate:               "응모가 접수되기 전에 마감되었습니다.",
	roundSoldOut:          "해당 회차의 쿠폰은 모두 소진되었습니다.", refused: "처리되지 않았습니다. 버튼을 다시 눌러 주세요.",
	notEligible: "참여 대상이 아닌 계정입니다.", atLimit: "1인당 당첨 한도에 이미 도달했습니다.",
	unavailable: "잠시 접속이 원활하지 않습니다", tryAgain: "잠시 후 새로고침해 주세요.",
	missing: "이벤트를 찾을 수 없습니다", checkLink: "받으신 링크를 다시 확인해 주세요.", noScript: "이 페이지에는 JavaScript가 필요합니다.",
}
