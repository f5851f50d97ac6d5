package console

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/codes"
	"github.com/dibs/dibs/internal/usecase"
)

// choiceField holds the operator's choice for one column, as "use:heading".
const choiceField = "choice"

var useLabels = map[coupon.ColumnUse]string{
	coupon.CodeColumn: "Code", coupon.UserColumn: "User id", coupon.StatusColumn: "Status", coupon.ActiveColumn: "Active or not",
	coupon.UsedColumn: "Used or not", coupon.UseLimitColumn: "Use limit", coupon.ValidFromColumn: "Valid from",
	coupon.ValidUntilColumn: "Valid until", coupon.AmountColumn: "Amount", coupon.BalanceColumn: "Balance left",
	coupon.IgnoredColumn: "Leave out", coupon.HarmlessColumn: "Not needed", coupon.EmptyColumn: "Empty", coupon.UnknownColumn: "Choose…",
}

// uploadRequest reads the form from the query, since the script sends the file as the body.
func (h *handler) uploadRequest() (request codes.ImportRequest, err error) {
	if h.form.Values, err = url.ParseQuery(string(h.c.Request().URI().QueryString())); err != nil {
		return request, errBadForm
	}
	request = codes.ImportRequest{
		CampaignID: h.id(), Grant: h.form.Get("holds") == "users", Pool: h.form.Get("holds") == "pool", SkipInvalid: h.form.Has("skipInvalid"),
		Encoding: strings.TrimSpace(h.form.Get("encoding")), Sheet: h.form.Get("sheet"), FileName: h.form.Get("fileName"),
	}
	for _, choice := range h.form.Values[choiceField] {
		if use, heading, chosen := strings.Cut(choice, ":"); use == string(coupon.IgnoredColumn) {
			request.Ignore = append(request.Ignore, heading)
		} else if chosen {
			request.Map = append(request.Map, heading+":"+use)
		}
	}
	return request, nil
}

func (h *handler) previewFile() error {
	request, err := h.uploadRequest()
	if err != nil {
		return err
	}
	return web.ReceiveFile(h.c, func(ctx context.Context, file io.Reader) error {
		preview, err := h.Jobs.Preview(ctx, request, file)
		if err != nil {
			return err
		}
		return h.render(h.filePreview(request, preview))
	})
}

func (h *handler) importFile() error {
	request, err := h.uploadRequest()
	if err != nil {
		return err
	}
	return web.ReceiveFile(h.c, func(ctx context.Context, file io.Reader) error {
		made, err := h.Jobs.Import(ctx, h.form.Get(idempotencyField), request, file)
		if err != nil {
			return err
		}
		h.c.Location(jobURL(made.Resource.ID, ""))
		return h.c.SendStatus(http.StatusAccepted)
	})
}

// columnOptions lists the uses that a column can be given. The first keeps the one guessed from its heading.
func (h *handler) columnOptions(column coupon.Column, kind coupon.JobKind) (options []option, selected string) {
	options = []option{{"", useLabels[column.Use]}}
	for _, use := range append(kind.Fields(), coupon.IgnoredColumn) {
		choice := option{string(use) + ":" + column.Heading, useLabels[use]}
		if slices.Contains(h.form.Values[choiceField], choice.value) {
			selected, options[0].label = choice.value, "Undo the choice"
		} else if use == column.Use {
			continue
		}
		options = append(options, choice)
	}
	return options, selected
}

// fileErrorText rewords a file's error for the preview, which has select lists in place of the API's parameters.
func fileErrorText(preview codes.FilePreview, kind coupon.JobKind) string {
	refusal := usecase.Explain(preview.Refusal)
	switch {
	case len(refusal.Sheets) > 0:
		return "Several sheets hold rows. Choose the one to read."
	case refusal.Reason == coupon.LimitExceeded:
		return usecase.Explain(toFormError(refusal)).Detail
	case len(refusal.Columns) == 0 || len(refusal.Fields) != 1 || refusal.Fields[0].Field != "file":
		return sentence(refusal.Detail)
	}
	var sentences []string
	key := kind.Fields()[0]
	if !slices.ContainsFunc(refusal.Columns, func(c coupon.Column) bool { return c.Use == key }) {
		sentences = append(sentences, "Choose “"+useLabels[key]+"” for one of the columns.")
	}
	for _, column := range refusal.Columns {
		if column.Use == coupon.UnknownColumn {
			sentences = append(sentences, "“"+column.Heading+"” "+cmp.Or(column.Why, "holds values that would be dropped: choose what it is, or leave it out")+".")
		}
	}
	return strings.Join(sentences, " ")
}
