package codefile

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/dibs/dibs/coupon"
)

// meaning is what a heading says about its column. The zero value is that of an unknown heading.
type meaning struct {
	use  coupon.ColumnUse
	kind headingKind
}

type headingKind int

const (
	plainHeading headingKind = iota

	// These mark the key column only if no plainHeading does, and the values look like keys.
	listHeading  // beside other columns, "Coupon" may be a column of names
	valueHeading // the code at Talon.One, and a sum or a percentage elsewhere
	nameHeading  // the code at Shopify, and harmless elsewhere

	// These columns hold yes or no, and yes sets a status.
	revokedFlag
	expiredFlag

	// These columns are harmless as long as their values agree with the campaign.
	restriction
	giftBalance // Voucherify has it for every voucher, and it matters only for a gift card
	rowID
	rewardType
	voucherType
	currencyName
)

// headingLists has every heading that Dibs knows. Case, spaces and punctuation do not count.
var headingLists = map[meaning]string{
	{coupon.CodeColumn, plainHeading}: `code, coupon code, voucher code, promo code, promotion code, promotional code,
		discount code, gift code, gift card code, offer code, redemption code, redeem code, coupon number, coupon no,
		coupon #, voucher number, voucher no, post_title,
		쿠폰 번호, 쿠폰 코드, 할인 코드, 프로모션 코드, 바우처 코드, 난수 번호, 시리얼 번호, 상품권 번호`,
	{coupon.CodeColumn, listHeading}: `codes, coupon codes, voucher codes, promo codes, promotion codes, discount codes,
		gift codes, coupon, coupons, voucher, vouchers, coupon list, code list, 쿠폰, 코드, 쿠폰 목록, 쿠폰 리스트`,
	{coupon.CodeColumn, valueHeading}:    `value`,
	{coupon.HarmlessColumn, nameHeading}: `name`,

	{coupon.UserColumn, plainHeading}: `user_id, customer_id, member_id, owner_id, owner, recipient_id,
		recipientintegrationid, customer source id, customer profile id, customer number, member number, member no,
		회원 ID, 회원 아이디, 회원 번호, 고객 ID, 고객 아이디, 고객 번호, 사용자 ID, 사용자 아이디, 유저 ID, 아이디, 소유자`,
	{coupon.UserColumn, listHeading}: `user, users, user ids, customer, customers, customer ids, member, members,
		member ids, 회원, 고객, 사용자, 회원 목록`,

	{coupon.StatusColumn, plainHeading}: `status, state, coupon status, code status, voucher status, post_status,
		상태, 쿠폰 상태, 사용 상태`,
	{coupon.StatusColumn, revokedFlag}: `revoked, disabled, deleted, is_deleted, cancelled, canceled, void, voided,
		inactive, blocked, deleted_at, revoked_at, disabled_at, cancelled_at, canceled_at, 삭제일, 취소일, 삭제 여부, 취소 여부, 폐기 여부`,
	{coupon.StatusColumn, expiredFlag}:  `expired, is_expired, 만료 여부`,
	{coupon.ActiveColumn, plainHeading}: `active, is_active, enabled, is_enabled, valid, 활성, 활성 여부, 활성화, 활성화 여부, 사용 가능 여부`,
	{coupon.UsedColumn, plainHeading}: `used, is_used, redeemed, is_redeemed, used_at, used on, used date, date used,
		redeemed_at, redeemed on, redeemed date, redemption date, uses, times used, times used in total, times redeemed,
		used count, use count, usage_count, usage counter, counter, redemptions, redemption_count, redeemed count,
		redeemed quantity, 사용 여부, 사용 유무, 사용일, 사용 일자, 사용 일시, 사용 횟수`,
	{coupon.UseLimitColumn, plainHeading}: `use limit, usage_limit, usage limit per code, usage limit per coupon, max uses,
		max redemptions, redemption limit, redemption_quantity, limitval, 사용 가능 횟수, 최대 사용 횟수`,

	{coupon.ValidFromColumn, plainHeading}: `valid_from, start, starts, start_date, starts_at, start time, active from,
		시작일, 시작 일자, 시작 일시, 사용 시작일, 유효 기간 시작일`,
	{coupon.ValidUntilColumn, plainHeading}: `valid_until, valid to, valid till, valid through, end, ends, end_date, ends_at,
		end time, expiry, expiry_date, expires, expires_at, expires on, expire date, expiration, expiration_date,
		date_expires, 만료일, 만료 일자, 만료 일시, 종료일, 종료 일자, 종료 일시, 사용 종료일, 유효 기간, 유효 기한, 사용 기한, 유효 기간 종료일`,
	{coupon.AmountColumn, plainHeading}: `amount, discount amount, coupon_amount, face value,
		금액, 할인 금액, 할인액, 쿠폰 금액, 액면가,
		initial balance, initial value, initial amount, original amount, gift amount, 충전 금액, 권면 금액`,
	{coupon.BalanceColumn, plainHeading}: `balance, current balance, remaining balance, available balance, card balance,
		gift card balance, remaining, remaining amount, remaining value, amount left, 잔액, 잔여 금액, 남은 금액, 현재 잔액`,

	{coupon.HarmlessColumn, plainHeading}: `#, no, row, row number, line, index, seq, note, notes, memo, comment, comments, remark,
		remarks, description, title, label, tags, category, categories, category_id, campaign, campaign name, campaign_id,
		coupon name, batch, batch_id, created, created_at, created on, created by, creation date, date_created, issued_at,
		issue date, updated, updated_at, modified, date_modified, metadata, additional_info, qr_code, bar_code,
		accountid, applicationid, importid, referralid, deleted_changelogid, attributes, reservation, reservation_counter,
		reservation_limitval, discount_counter, post_excerpt, post_date, post_author, post_name,
		post_parent, menu_order, usage_limit_per_user, applies once per customer,
		번호, 순번, 연번, 비고, 메모, 설명, 분류, 카테고리, 쿠폰명, 쿠폰 이름, 캠페인, 캠페인명, 생성일, 생성 일자, 생성 일시,
		등록일, 등록 일시, 발급일, 발급 일자, 발급 일시, 발행일, 수정일`,
	{coupon.HarmlessColumn, rowID}: `id, number`,
	{coupon.HarmlessColumn, restriction}: `minimum_amount, maximum_amount, minimum purchase requirements, individual_use,
		free_shipping, exclude_sale_items, limit_usage_to_x_items, discount_limitval, limits, is_reservation_mandatory,
		is_referral_code, redeemed amount, loyalty_balance, discount_amount_limit, customer selection,
		combines with order discounts, combines with product discounts, combines with shipping discounts, 최소 주문 금액`,
	{coupon.HarmlessColumn, giftBalance}:  `gift_balance`,
	{coupon.HarmlessColumn, rewardType}:   `type, discount_type, value type, discount value type, coupon type, 할인 유형, 할인 방식, 할인 구분`,
	{coupon.HarmlessColumn, voucherType}:  `voucher_type`,
	{coupon.HarmlessColumn, currencyName}: `currency, currency code, 통화`,
}

var headings = wordTable(headingLists)

// These headings show which system exported a file.
var (
	talonOneHeadings = wordSet(`recipientintegrationid, limitval`)
	shopifyHeadings  = wordSet(`value type, times used in total, usage limit per code`)
)

// splitHeading returns a heading in normalized form, and the remark in brackets after it.
func splitHeading(heading string) (key, remark string) {
	if garbled(heading) {
		return "", ""
	}
	name, remark, _ := strings.Cut(norm.NFKC.String(heading), "(")
	return normalize(name), trim(strings.TrimSuffix(remark, ")"))
}

func (c cell) headingKey() string {
	key, _ := splitHeading(c.text)
	return key
}

func (c cell) meaning() meaning {
	key, remark := splitHeading(c.text)
	if strings.HasPrefix(key, "metadata") {
		return headings["metadata"]
	}
	// "No. (customer)" is no row number.
	if about := headings[normalize(remark)].use; headings[key].use == coupon.HarmlessColumn && about != "" && about != coupon.HarmlessColumn {
		return meaning{}
	}
	return headings[key]
}

var (
	plainRemarks = wordSet(`required, optional, text, local, local time, y/n, yes/no, true/false, o/x, 1/0, 0/1, 필수, 선택`)
	datePattern  = regexp.MustCompile(`^(?i:[ymd]{2,4}\W?){3}(?i:[ T][hms:]+)?$`)
)

// plainRemark reports whether a remark says only how to fill the column in.
func plainRemark(remark string) bool {
	return plainRemarks[normalize(remark)] || datePattern.MatchString(remark)
}

var (
	//exhaustive:enforce
	rewardWords = map[coupon.RewardType]map[string]bool{
		coupon.DiscountAmount: wordSet(`amount, fixed_amount, fixed_cart, amount off, 정액, 정액 할인, 금액`),
		coupon.DiscountRate:   wordSet(`%, percent, percentage, percent off, rate, 정률, 정률 할인, 비율, 할인율`),
		coupon.ItemGift:       wordSet(`unit`),
		coupon.FreeShipping:   wordSet(`free shipping, shipping, 무료 배송`),
		coupon.PartnerCode:    nil, // such codes go into a pool, and are never imported
		coupon.Balance:        wordSet(`gift card, gift_voucher, gift certificate, store credit, 상품권, 기프트 카드`),
	}
	noRestriction = wordSet(`no, n, false, none, all`)
)

// harmlessValue reports whether dropping a value of such a column changes nothing.
func (k headingKind) harmlessValue(value cell, campaign *coupon.Campaign) bool {
	if value.blank() {
		return true
	}
	switch k {
	case restriction, giftBalance:
		return strings.Trim(value.text, "0.,{}[]") == "" || noRestriction[normalize(value.text)]
	case rowID:
		// Anything but a number or the id of a Voucherify voucher may be a user's id.
		return allDigits(strings.TrimSuffix(value.text, ".0")) || strings.HasPrefix(value.text, "v_")
	case rewardType:
		return rewardWords[campaign.Reward.Type][normalize(value.text)]
	case voucherType:
		if campaign.Reward.IsCard() {
			return strings.EqualFold(value.text, "GIFT_VOUCHER")
		}
		return strings.EqualFold(value.text, "DISCOUNT_VOUCHER")
	case currencyName:
		return meansCurrency(value.text, campaign.Currency)
	}
	return false
}

// contradictsAmount reports whether a value says that its row's amount is a percentage, an item or in another currency.
func (k headingKind) contradictsAmount(value cell, campaign *coupon.Campaign) bool {
	switch k {
	case rewardType:
		text := normalize(value.text)
		return rewardWords[coupon.DiscountRate][text] || rewardWords[coupon.ItemGift][text] || rewardWords[coupon.FreeShipping][text] ||
			strings.Contains(text, "percent") || strings.Contains(text, "%")
	case currencyName:
		return !k.harmlessValue(value, campaign)
	}
	return false
}
