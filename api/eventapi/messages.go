package eventapi

import (
	"fmt"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/language"
)

// messages are the Event API's messages in one language. Entry pages show them as they are.
type messages struct {
	done, entered, alreadyEntered string
	won, notWon, soon             string
	// returnAt takes a time in timeLayout.
	returnAt, timeLayout string
	// refusals stand in for the details of errors, which are English.
	refusals map[coupon.Reason]string
}

var english = messages{
	done:           "OK",
	entered:        "You have entered. Come back for the announcement.",
	alreadyEntered: "You have already entered.",
	won:            "Congratulations, you have won!",
	notWon:         "You have not won this time.",
	soon:           "The results are being counted. Check again in a moment.",
	returnAt:       "The results will be announced on %s.",
	timeLayout:     "2 January 2006 at 15:04 MST",
}

var korean = messages{
	done:           "정상 처리되었습니다.",
	entered:        "응모가 완료되었습니다. 발표 시간에 결과를 확인해 주세요.",
	alreadyEntered: "이미 응모하셨습니다.",
	won:            "축하합니다! 당첨되셨습니다.",
	notWon:         "아쉽게도 이번에는 당첨되지 않았습니다.",
	soon:           "결과를 집계하고 있습니다. 잠시 후 다시 확인해 주세요.",
	returnAt:       "당첨 결과는 %s에 발표됩니다.",
	timeLayout:     "2006년 1월 2일 15:04 (MST)",
	refusals: map[coupon.Reason]string{
		coupon.InvalidRequest:      "입력값을 확인해 주세요.",
		coupon.Unauthorized:        "로그인이 필요합니다.",
		coupon.Forbidden:           "권한이 없습니다.",
		coupon.NotFound:            "요청하신 이벤트나 회차를 찾을 수 없습니다.",
		coupon.MethodNotAllowed:    "지원하지 않는 요청 방식입니다.",
		coupon.RequestTimeout:      "요청 시간이 초과되었습니다. 다시 시도해 주세요.",
		coupon.TooLarge:            "요청이 너무 큽니다.",
		coupon.UnsupportedEncoding: "압축된 요청은 받을 수 없습니다.",
		coupon.TooManyAttempts:     "요청이 너무 많습니다. 잠시 후 다시 시도해 주세요.",
		coupon.RateLimited:         "요청이 너무 잦습니다. 잠시 후 다시 시도해 주세요.",
		coupon.Unavailable:         "접속이 많아 처리하지 못했습니다. 잠시 후 다시 시도해 주세요.",
		coupon.OutcomeUnknown:      "처리 결과를 확인하지 못했습니다. 다시 시도해 주세요.",
		coupon.Internal:            "서버 오류가 발생했습니다.",
		coupon.NotOpen:             "아직 응모 시간이 아닙니다.",
		coupon.Closed:              "응모가 마감되었습니다.",
		coupon.CampaignPaused:      "이벤트가 잠시 중단되었습니다.",
		coupon.CampaignEnded:       "종료된 이벤트입니다.",
		coupon.NotEligible:         "이 이벤트의 참여 대상이 아닙니다.",
		coupon.UserLimitReached:    "당첨 가능한 횟수를 모두 채우셨습니다.",
		coupon.PhoneTaken:          "이미 응모에 사용된 전화번호입니다.",
	},
}

func messagesFor(c *fiber.Ctx) *messages {
	c.Vary(fiber.HeaderAcceptLanguage)
	if language.Preferred(c.Get(fiber.HeaderAcceptLanguage)) == language.Korean {
		return &korean
	}
	return &english
}

func (m *messages) ofResult(result claim.Result, timetable coupon.Timetable) string {
	switch {
	case result.Status == claim.Won:
		return m.won
	case result.Status == claim.NotWon:
		return m.notWon
	case result.Round.ResultsDue(clock.Now()):
		return m.soon
	default:
		return fmt.Sprintf(m.returnAt, result.Round.AnnounceAt.In(timetable.Zone()).Format(m.timeLayout))
	}
}

func (m *messages) ofRefusal(refusal *coupon.Error) string {
	message, translated := m.refusals[refusal.Reason]
	if !translated {
		return refusal.Detail
	}
	var fields []string
	for _, field := range refusal.Fields {
		fields = append(fields, field.Field)
	}
	if fields != nil {
		message += " (" + strings.Join(fields, ", ") + ")"
	}
	return message
}
