openapi: 3.0.3
info:
  title: Dibs
  version: "1"
  description: |
    Dibs hands out a limited number of coupons, first come first served, and redeems each exactly once.
    Expect new fields and new enum values in any answer.

    **Access.** Send `Authorization: Bearer …` with an API key or a participant's JWT. Each operation lists the roles that
    may call it in `x-roles`. A request without a valid credential gets 401, and one with the wrong role gets 403.
    A `viewer` sees names, phones and codes masked, and gets 403 for looking up a code that Dibs cannot have generated.
    A `support` key reads one user, code or order at a time, so it gets 403 for a list without such a filter.
    A `participant` can act only for the user in the token's `sub`, and gets 429 `rate_limited` with `Retry-After` for
    sending requests too fast.

    **Money** is an integer in the currency's minor unit. A percentage rounds half up.

    **Times** in answers are RFC 3339 in UTC. A period includes its start and excludes its end.

    **Codes** are normalised before they are stored or compared: Dibs applies NFKC, changes them to upper case, and removes
    spaces, dashes and invisible characters. The result must be 4 to 64 letters of any script, digits or `_`. If no code
    matches exactly, Dibs tries Unicode case folding, so `STRASSE10` finds `straße10`. A new code may not match an existing
    one in that way.

    **Guesses.** When you redeem, preview, assign or look up a code that does not exist, it counts as a guess by the `userId`
    and the `clientIp` in the request. A participant's request for a QR code counts for their own user. After 10 guesses
    by one user or 200 from one address within 10 minutes, these requests get 429 `too_many_attempts`.

    **Errors** are a `Problem` with a stable `code`, except in the Event API. Each operation lists its own refusals.
    Any route may also answer:

    - 400 `invalid_request`. That includes JSON nested more than 16 deep and, under `/v1`, an unknown field or query
      parameter. The parameter `_` is always allowed, so that you can bypass caches.
    - 404 for an unknown id.
    - 413 for a JSON body over 64 KiB or, for an order or a return, over 1 MiB.
    - 503 with `Retry-After`. After any 5xx or a timeout, send the same request again.

    **Lists** come in pages. Pass `nextCursor` as `cursor` until an answer has no `nextCursor`.
servers:
  - url: /
security:
  - bearer: []
tags:
  - {name: Claims, description: "Entering an event, claiming from a drop, and who won."}
  - name: Event API
    description: |
      A smaller API for events, for entry pages that expect every answer and error as `{code, message, data, timestamp}`.
      It never returns a coupon code.
      Messages are Korean or English, by `Accept-Language`.
  - {name: Redemptions, description: Spending coupons on an order and giving them back.}
  - {name: Campaigns, description: "What is given away, how many and when."}
  - {name: Coupons, description: "Look-up, wallets and the history of uses."}
  - {name: Codes, description: "Creating, handing out and revoking codes, one at a time or in bulk."}
  - {name: Operations, description: "API keys, endpoints and their webhooks, the audit log, erasure and health."}

# The router tries routes in this order, so the busiest come first.
paths:
  /v1/campaigns/{id}/claims:
    post:
      operationId: createClaim
      tags: [Claims]
      x-roles: [admin, service, participant]
      summary: Enter an event or claim from a drop
      description: |
        A user can enter each round only once, so it is safe to repeat a claim without an `Idempotency-Key`. An event gives
        winners and losers the same answer, and a drop gives the coupon at once. If Redis has lost its data, an event
        answers each entrant's first repeat with `ENTERED` instead of `ALREADY_ENTERED`.

        409: `not_open`, `closed`, `campaign_paused`, `campaign_ended`, `not_eligible`, `user_limit_reached`, `phone_taken`,
        `wrong_kind` (neither an event nor a drop), and for a drop `sold_out`, or `coupon_revoked` for a repeat by a winner whose coupon is revoked.
      parameters:
        - $ref: "#/components/parameters/CampaignId"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ClaimInput"}}}
      responses:
        "200":
          description: The user had already claimed. The status is `ALREADY_ENTERED`, or `ALREADY_ISSUED` with the same coupon.
          content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}
        "201":
          description: The user has won a drop's coupon, and the status is `ISSUED`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}
        "202":
          description: The status is `ENTERED` for an event. For a drop it is `PENDING`, which keeps the user's place; claim again after `Retry-After`.
          headers: {Retry-After: {$ref: "#/components/headers/RetryAfter"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/results/{userId}:
    get:
      operationId: getResult
      tags: [Claims]
      x-roles: [admin, service, viewer, participant, support]
      summary: Read one user's result
      description: |
        An event's result is `PENDING` until its round has been announced. A user who did not enter gets `NOT_WON`, and so
        does a winner whose coupon has been revoked.
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/UserId"
        - $ref: "#/components/parameters/RoundQuery"
      responses:
        "200":
          description: The result.
          content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/participants/{userId}:
    get:
      operationId: getParticipant
      tags: [Claims]
      x-roles: [admin, service, viewer, participant, support]
      summary: Read one user's entries, results and coupons
      description: |
        Lists the rounds that the user has won, and those that they have entered until a day after the announcement. A drop records
        only its winners. If Redis loses its data, an event's entries are missing, but for the winners' from the announcement on.
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/UserId"
        - {name: history, in: query, description: Adds the older entries that lost. It costs a query., schema: {type: boolean, default: false}}
      responses:
        "200":
          description: The user's rounds.
          content: {application/json: {schema: {$ref: "#/components/schemas/Participant"}}}
        default: {$ref: "#/components/responses/Failure"}

  /api/coupons/apply:
    post:
      operationId: applyForEvent
      tags: [Event API]
      x-roles: [admin, service, participant]
      summary: Enter an event
      description: |
        Needs no credential when `DIBS_OPEN_EVENT_API` is set.

        409: `not_open`, `closed`, `campaign_paused`, `campaign_ended`, `not_eligible`, `user_limit_reached`, `phone_taken`.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ApplyInput"}}}
      responses:
        "200":
          description: Entered. Winners, losers and repeats all get this status.
          content: {application/json: {schema: {$ref: "#/components/schemas/ApplyEnvelope"}}}
        default: {$ref: "#/components/responses/EventFailure"}

  /api/coupons/winners/check:
    get:
      operationId: checkWinner
      tags: [Event API]
      x-roles: [admin, service, viewer, participant]
      summary: Check whether a user won
      description: Needs no credential when `DIBS_OPEN_EVENT_API` is set.
      parameters:
        - {name: eventId, in: query, required: true, schema: {type: integer, format: int64}}
        - {name: userId, in: query, description: Required unless a participant's token supplies it., schema: {type: string}}
        - $ref: "#/components/parameters/RoundQuery"
      responses:
        "200":
          description: The result. Before the announcement both flags are false and `message` says when to return.
          content: {application/json: {schema: {$ref: "#/components/schemas/WinnerCheckEnvelope"}}}
        default: {$ref: "#/components/responses/EventFailure"}

  /api/events:
    get:
      operationId: listEvents
      tags: [Event API]
      x-roles: [public]
      security: []
      summary: List active events
      description: Leaves out those that have ended, and those that are paused before their first opening.
      parameters:
        - name: page
          in: query
          description: Counts from 1.
          schema: {type: integer, format: int64, minimum: 1, default: 1, x-go-type-skip-optional-pointer: false}
        - name: size
          in: query
          description: The number of events on a page.
          schema: {type: integer, format: int64, minimum: 1, default: 10, x-go-type-skip-optional-pointer: false}
      responses:
        "200":
          description: A page of events.
          content: {application/json: {schema: {$ref: "#/components/schemas/EventListEnvelope"}}}
        default: {$ref: "#/components/responses/EventFailure"}

  /api/events/{id}:
    get:
      operationId: getEvent
      tags: [Event API]
      x-roles: [public]
      security: []
      summary: Read an event
      parameters:
        - $ref: "#/components/parameters/CampaignId"
      responses:
        "200":
          description: The event.
          content: {application/json: {schema: {$ref: "#/components/schemas/EventEnvelope"}}}
        default: {$ref: "#/components/responses/EventFailure"}

  /v1/campaigns/{id}/state:
    get:
      operationId: getCampaignState
      tags: [Campaigns]
      x-roles: [public]
      security: []
      summary: Read whether an event or drop is open
      parameters:
        - $ref: "#/components/parameters/CampaignId"
      responses:
        "200":
          description: The current round, or the next.
          content: {application/json: {schema: {$ref: "#/components/schemas/CampaignState"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/redemptions:
    post:
      operationId: createRedemption
      tags: [Redemptions]
      x-roles: [admin, service]
      summary: Spend coupons on an order
      description: |
        The codes apply in the order given, each to what is left of `amount`, and gift cards pay after all the others. If one
        is refused, none is spent. A coupon that would take nothing off is not spent, and is listed in `skipped`. A gift item
        is never skipped.

        An order can have only one redemption that has not been cancelled and has not failed. A different request for the
        same order gets 409 `order_already_redeemed`. A request that gets 503 has spent nothing.

        If several refusals apply, you get the first of these: 429 `coupon_busy` (with `Retry-After`);
        404 `coupon_not_found`; 409 `coupon_not_yours`, `coupon_used` (held too), `coupon_revoked`, `coupon_expired`,
        `coupon_not_yet_valid`, `campaign_paused`, `campaign_ended`, `sold_out`, `user_limit_reached`,
        `budget_exhausted` (nothing is left), `wrong_kind` (a partner's code), `not_eligible`, `min_order_not_met`,
        `currency_mismatch`, `not_stackable`, `no_matching_lines`,
        `budget_exhausted` (too little is left for this order), `nothing_to_discount` (every code would be skipped),
        `fulfilment_failed`. If the user's own hold is the cause of `coupon_used` or `user_limit_reached`, the
        error has that hold's `redemptionId` and `holdExpiresAt`.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RedemptionInput"}}}
      responses:
        "200":
          description: The same request was made before. This is its redemption as it is now.
          content: {application/json: {schema: {$ref: "#/components/schemas/Redemption"}}}
        "201":
          description: "`COMPLETED`, or `HELD` with `holdSeconds`."
          content: {application/json: {schema: {$ref: "#/components/schemas/Redemption"}}}
        "202":
          description: Still `PENDING` after 5 seconds.
          headers:
            Location: {description: Where to poll for the outcome., schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Redemption"}}}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listRedemptions
      tags: [Redemptions]
      x-roles: [admin, service, viewer, support]
      summary: Search redemptions
      parameters:
        - $ref: "#/components/parameters/OrderFilter"
        - $ref: "#/components/parameters/UserFilter"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/RedemptionStatus"}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The redemptions that match every filter given.
          content: {application/json: {schema: {$ref: "#/components/schemas/RedemptionPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/redemptions/preview:
    post:
      operationId: previewRedemption
      tags: [Redemptions]
      x-roles: [admin, service]
      summary: Price an order without spending anything
      description: |
        Gives the same refusals as `createRedemption`, and records them in the history. If `orderId` is that of the user's
        own hold, the order is priced as if the hold did not exist.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RedemptionInput"}}}
      responses:
        "200":
          description: What redeeming now would give.
          content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/redemptions/suggest:
    post:
      operationId: suggestCoupons
      tags: [Redemptions]
      x-roles: [admin, service, participant]
      summary: Find the best coupons in a user's wallet for an order
      description: |
        Considers the user's newest 1,000 coupons that are `ISSUED` or `HELD`, except gift cards. `best` is exact, its order
        included, for up to six coupons that can be stacked, and is never worse than any single one. It spends and records
        nothing. If `orderId` is that of the user's own hold, the order is priced as if the hold did not exist.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SuggestInput"}}}
      responses:
        "200":
          description: The best codes to send, and what each coupon would do by itself.
          content: {application/json: {schema: {$ref: "#/components/schemas/Suggestion"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/redemptions/{id}:
    get:
      operationId: getRedemption
      tags: [Redemptions]
      x-roles: [admin, service, viewer, support]
      summary: Read a redemption
      parameters:
        - $ref: "#/components/parameters/RedemptionId"
      responses:
        "200": {$ref: "#/components/responses/OneRedemption"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/redemptions/{id}/confirm:
    post:
      operationId: confirmRedemption
      tags: [Redemptions]
      x-roles: [admin, service]
      summary: Complete a held redemption
      description: |
        Succeeds until `holdExpiresAt`, even if the campaign has been paused or the coupon has expired. A repeat gets 200.

        409: `redemption_pending`; `redemption_cancelled` when it is `CANCELLING`, `CANCELLED` or `FAILED`.
      parameters:
        - $ref: "#/components/parameters/RedemptionId"
      responses:
        "200": {$ref: "#/components/responses/OneRedemption"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/redemptions/{id}/extend:
    post:
      operationId: extendRedemption
      tags: [Redemptions]
      x-roles: [admin, service]
      summary: Give a hold more time
      description: |
        Sets `holdExpiresAt` to `holdSeconds` from now, which may also be sooner than before. A hold must end within 7 days of
        its `createdAt`, and a longer `holdSeconds` gets 400.

        409: `redemption_pending`; `redemption_completed`; `redemption_cancelled` when the hold has expired, or it is
        `CANCELLING`, `CANCELLED` or `FAILED`.
      parameters:
        - $ref: "#/components/parameters/RedemptionId"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ExtendInput"}}}
      responses:
        "200": {$ref: "#/components/responses/OneRedemption"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/redemptions/{id}/cancel:
    post:
      operationId: cancelRedemption
      tags: [Redemptions]
      x-roles: [admin, service, support]
      summary: Cancel or refund a redemption
      description: |
        Gives back all the order's coupons, and its uses of shared codes. Budgets and gift cards get back what no return has
        given them, except that the share of a card which can no longer be used becomes `cardRefund`. Repeating it changes nothing. A coupon that has an
        owner goes back to that owner, and anyone can use one that has none. A coupon that has expired in the meantime comes
        back expired, and one whose job has been revoked comes back revoked.

        409: `redemption_completed`, with `onlyIfHeld`.
      parameters:
        - $ref: "#/components/parameters/RedemptionId"
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/CancelInput"}}}
      responses:
        "200":
          description: "`CANCELLED`, or `FAILED` if it had failed before."
          content: {application/json: {schema: {$ref: "#/components/schemas/Redemption"}}}
        "202":
          description: "`CANCELLING`: the coupons are not back yet."
          content: {application/json: {schema: {$ref: "#/components/schemas/Redemption"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/redemptions/{id}/returns:
    post:
      operationId: createReturn
      tags: [Redemptions]
      x-roles: [admin, service]
      summary: Take back part of an order
      description: |
        `refund` is what was paid for the units. Nothing is priced again, and all of an order's refunds add up to its `total`.
        Budgets and gift cards get their share back. The share of a card that has been revoked, has expired or whose campaign has
        ended is added to `refund` instead. The coupons stay spent until the last unit is returned, which also refunds the
        shipping that is left, and cancels the redemption.

        400 for a line that the order does not have. 409: `redemption_pending` (held too), `redemption_cancelled`,
        `return_exceeds_order`. 422 `idempotency_mismatch` for another return under the same `returnId`.
      parameters:
        - $ref: "#/components/parameters/RedemptionId"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ReturnInput"}}}
      responses:
        "200":
          description: The same return was made before. These are its figures.
          content: {application/json: {schema: {$ref: "#/components/schemas/Return"}}}
        "201":
          description: The return is done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Return"}}}
        "202":
          description: The return is accepted and its figures are final, but not everything has been given back after 5 seconds.
          content: {application/json: {schema: {$ref: "#/components/schemas/Return"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns:
    post:
      operationId: createCampaign
      tags: [Campaigns]
      x-roles: [admin]
      summary: Create a campaign
      description: "409: `prefix_taken`, `code_taken`."
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CampaignInput"}}}
      responses:
        "200":
          description: With `dryRun`, the campaign as it would be, with its `rounds` and an `id` of 0.
          content: {application/json: {schema: {$ref: "#/components/schemas/Campaign"}}}
        "201": {$ref: "#/components/responses/OneCampaign"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listCampaigns
      tags: [Campaigns]
      x-roles: [admin, viewer]
      summary: List campaigns
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of campaigns.
          content: {application/json: {schema: {$ref: "#/components/schemas/CampaignPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}:
    parameters:
      - $ref: "#/components/parameters/CampaignId"
    get:
      operationId: getCampaign
      tags: [Campaigns]
      x-roles: [admin, viewer]
      summary: Read a campaign
      responses:
        "200": {$ref: "#/components/responses/OneCampaign"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      operationId: updateCampaign
      tags: [Campaigns]
      x-roles: [admin]
      summary: Change a campaign
      description: |
        Changes only the fields that you send. A new value that could have no effect is refused. Sending the current value
        again always gets 200.

        - Once anyone has a coupon, `kind`, `prefix`, `code`, `reward`, `currency`, `minOrderAmount`, `appliesTo` and `validDays`
          cannot change, `validFrom` can only move earlier, and `validUntil` only later. For an event or a drop that holds from
          the first entrant on, and also for `drawSeconds`, `waitlist`, `tiers` and `perUserLimit`.
        - Raising the limit adds stock to an open drop or a shared code, even if it had sold out. An event's `roundLimit`
          applies to the rounds that have not opened. An open event's `totalLimit` can change only while claims are paused
          and nobody has lost.
        - Once a daily campaign has begun, each round stays on its own day. New times apply to the rounds that have not
          opened, starting from the date in `opensAt`. Rounds never overlap, and an announced round never reopens.
        - A `budget` cannot go below the discount that has been given or held.
        - A campaign whose shared code another has taken over cannot be revived.

        409: `field_frozen`, `limit_below_taken`, `prefix_taken`, `code_taken`. 412: `version_mismatch`.
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - name: If-Match
          in: header
          description: The `ETag` that you got with the campaign. If the campaign has been edited since, the change is refused.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CampaignInput"}
            example: {roundLimit: 200, closesAt: null}
      responses:
        "200": {$ref: "#/components/responses/OneCampaign"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/stats:
    get:
      operationId: getCampaignStats
      tags: [Campaigns]
      x-roles: [admin, viewer]
      summary: Count a campaign's entries and coupons
      parameters:
        - $ref: "#/components/parameters/CampaignId"
      responses:
        "200":
          description: The counts over all rounds.
          content: {application/json: {schema: {$ref: "#/components/schemas/CampaignStats"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/report:
    get:
      operationId: getCampaignReport
      tags: [Campaigns]
      x-roles: [admin, viewer]
      summary: Count what happened in a campaign on each day
      description: The days are those of the campaign's `timeZone`. A file has amounts in major units, as numbers.
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - {name: from, in: query, description: "The first date, such as `2027-03-01`. By default the day of the campaign's creation.", schema: {type: string}}
        - {name: to, in: query, description: "The last date. By default today or, once the campaign has expired, the last day on which anything happened.", schema: {type: string}}
        - $ref: "#/components/parameters/Format"
      responses:
        "200":
          description: Every day of the period, oldest first.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Report"}}
            text/csv: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/rounds:
    get:
      operationId: listRounds
      tags: [Campaigns]
      x-roles: [admin, viewer]
      summary: List the rounds of an event or drop
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Rounds by number.
          content: {application/json: {schema: {$ref: "#/components/schemas/RoundPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/rounds/{n}/announce:
    post:
      operationId: announceRound
      tags: [Campaigns]
      x-roles: [admin]
      summary: Close a round and announce it now
      description: "409: `not_open`, `wrong_kind`, `pool_held`."
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/RoundNumber"
      responses:
        "200":
          description: The winners are in Postgres, and the results can be read.
          content: {application/json: {schema: {$ref: "#/components/schemas/Round"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/winners:
    get:
      operationId: listWinners
      tags: [Claims]
      x-roles: [admin, viewer]
      summary: List or export a round's winners
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/RoundQuery"
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The winners whose coupons have been stored so far, by rank.
          content:
            application/json: {schema: {$ref: "#/components/schemas/WinnerPage"}}
            text/csv: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/rounds/{n}/draw:
    get:
      operationId: getDraw
      tags: [Claims]
      x-roles: [public]
      security: []
      summary: Read the public record of a round's lot
      description: "409: `wrong_kind`, for a campaign without `drawSeconds`."
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/RoundNumber"
      responses:
        "200":
          description: The record.
          content: {application/json: {schema: {$ref: "#/components/schemas/Draw"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/waitlist:
    get:
      operationId: listWaitlist
      tags: [Claims]
      x-roles: [admin, viewer]
      summary: List a round's runners-up
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/RoundQuery"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Those who are still waiting, the next first. There are none until the round has closed.
          content: {application/json: {schema: {$ref: "#/components/schemas/RunnerUpPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/pool:
    parameters:
      - $ref: "#/components/parameters/CampaignId"
    post:
      operationId: fillPool
      tags: [Codes]
      x-roles: [admin]
      summary: Add a partner's codes to a campaign's pool
      description: |
        The file is read and checked as in an import, but its codes are kept as they are written, up to 512 characters. A code that
        the file repeats, or that another campaign's pool has, is invalid. The job has finished when you get the answer.

        409: `wrong_kind`, `campaign_ended`.
      parameters:
        - {name: dryRun, in: query, description: Checks the file and returns the report without adding anything., schema: {type: boolean, default: false}}
        - {name: skipInvalid, in: query, description: Adds the valid rows and skips the rest., schema: {type: boolean, default: false}}
        - {name: encoding, in: query, description: As for an import., schema: {type: string}}
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/ColumnMap"
        - $ref: "#/components/parameters/IgnoredColumns"
        - $ref: "#/components/parameters/FileName"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        description: A plain list of codes, or a CSV, TSV or xlsx file with a column of them.
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "202": {$ref: "#/components/responses/OneJob"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: getPool
      tags: [Codes]
      x-roles: [admin, viewer]
      summary: Count a campaign's partner codes
      responses:
        "200": {$ref: "#/components/responses/OnePool"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/pool/release:
    post:
      operationId: releasePool
      tags: [Codes]
      x-roles: [admin]
      summary: Let a held pool give codes again
      description: A pool that is not `held` is left as it is, so a repeat discards nothing more.
      parameters:
        - $ref: "#/components/parameters/CampaignId"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ReleaseInput"}}}
      responses:
        "200": {$ref: "#/components/responses/OnePool"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/entries:
    get:
      operationId: listEntries
      tags: [Claims]
      x-roles: [admin, viewer, support]
      summary: List entrants
      description: With `userId`, gives that user's entries in every round, including those that are not in Postgres yet.
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/RoundQuery"
        - $ref: "#/components/parameters/UserFilter"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Entries by rank.
          content: {application/json: {schema: {$ref: "#/components/schemas/EntryPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/coupons/{code}:
    get:
      operationId: getCoupon
      tags: [Coupons]
      x-roles: [admin, service, viewer, support]
      summary: Look up a coupon
      description: "404: `coupon_not_found`. Its `detail` says so if the code looks like a mistyped generated one."
      parameters:
        - $ref: "#/components/parameters/CouponCode"
        - name: userId
          in: query
          description: The user who typed the code. An unknown code counts as their guess, and `usable` says whether they can use it.
          schema: {type: string}
        - {name: clientIp, in: query, schema: {$ref: "#/components/schemas/ClientIp"}}
      responses:
        "200": {$ref: "#/components/responses/OneCoupon"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/users/{userId}/coupons:
    get:
      operationId: listUserCoupons
      tags: [Coupons]
      x-roles: [admin, service, viewer, participant, support]
      summary: List a user's wallet
      description: A coupon won in an event appears once its round is announced.
      parameters:
        - $ref: "#/components/parameters/UserId"
        - $ref: "#/components/parameters/CouponStatusFilter"
        - name: usable
          in: query
          description: Only the coupons that can be used now or, with `false`, only those that cannot.
          schema: {type: boolean, x-go-type-skip-optional-pointer: false}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of the user's coupons.
          content: {application/json: {schema: {$ref: "#/components/schemas/CouponPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/history:
    get:
      operationId: listHistory
      tags: [Coupons]
      x-roles: [admin, viewer, support]
      summary: Search uses, cancels and refusals
      parameters:
        - {name: code, in: query, description: Only this code., schema: {type: string}}
        - $ref: "#/components/parameters/UserFilter"
        - $ref: "#/components/parameters/OrderFilter"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The records that match every filter given, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/HistoryPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/coupons/{code}/qr.png:
    get:
      operationId: getCouponQR
      tags: [Codes]
      x-roles: [admin, service, participant, support]
      summary: Draw a coupon as a QR code
      description: "A participant gets only their own coupons. 404: `coupon_not_found`."
      parameters:
        - $ref: "#/components/parameters/CouponCode"
      responses:
        "200":
          description: A QR code that contains only the coupon's code.
          content: {image/png: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/coupons/{code}/revoke:
    post:
      operationId: revokeCoupon
      tags: [Codes]
      x-roles: [admin, support]
      summary: Revoke a coupon
      description: "A winner's result becomes `NOT_WON`, and the round's next runner-up, if there is one, wins in their place. 404: `coupon_not_found`. 409: `coupon_used`."
      parameters:
        - $ref: "#/components/parameters/CouponCode"
      responses:
        "200": {$ref: "#/components/responses/OneCoupon"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/coupons/{code}/assign:
    post:
      operationId: assignCoupon
      tags: [Codes]
      x-roles: [admin, service]
      summary: Put a printed code in a user's wallet
      description: "For `codes` campaigns. 404: `coupon_not_found`. 409: `wrong_kind`, `coupon_not_yours`, `coupon_used`, `coupon_revoked`, `coupon_expired`, `campaign_ended`."
      parameters:
        - $ref: "#/components/parameters/CouponCode"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/OwnerInput"}}}
      responses:
        "200": {$ref: "#/components/responses/OneCoupon"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/coupons:
    parameters:
      - $ref: "#/components/parameters/CampaignId"
    post:
      operationId: issueCoupon
      tags: [Codes]
      x-roles: [admin, service, support]
      summary: Issue a new coupon to one user
      description: "For `codes` campaigns. 409: `wrong_kind`, `campaign_ended`, `limit_exceeded`."
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/OwnerInput"}}}
      responses:
        "201": {$ref: "#/components/responses/OneCoupon"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listCampaignCoupons
      tags: [Codes]
      x-roles: [admin, viewer]
      summary: List or export a campaign's coupons
      parameters:
        - $ref: "#/components/parameters/CouponStatusFilter"
        - {name: jobId, in: query, description: Only this job's coupons; 0 is no filter., schema: {type: integer, format: int64}}
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The coupons. A file has all of them, with `code` as its first column. An xlsx file that would not fit one sheet is refused with 413.
          content:
            application/json: {schema: {$ref: "#/components/schemas/CouponPage"}}
            text/csv: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/coupons/generate:
    post:
      operationId: generateCoupons
      tags: [Codes]
      x-roles: [admin]
      summary: Start generating codes
      description: "409, before any code is made: `wrong_kind`, `campaign_ended`, `limit_exceeded`."
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/GenerateInput"}}}
      responses:
        "202": {$ref: "#/components/responses/OneJob"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/coupons/import:
    post:
      operationId: importCoupons
      tags: [Codes]
      x-roles: [admin]
      summary: Start importing codes from a file
      description: |
        Answers once the file has been checked and its rows copied to Postgres. If a column has values and is not understood,
        the answer is a 400 whose `columns` say how each column would be used.

        409: `wrong_kind`, `campaign_ended`, `limit_exceeded`.
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - {name: dryRun, in: query, description: Checks the file and returns the report without importing anything., schema: {type: boolean, default: false}}
        - name: skipInvalid
          in: query
          description: Imports the valid rows and skips the rest. Without it, one invalid row fails the whole import.
          schema: {type: boolean, default: false}
        - {name: encoding, in: query, description: The text encoding of a file that is neither UTF-8 nor marked by a BOM., schema: {type: string}}
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/ColumnMap"
        - $ref: "#/components/parameters/IgnoredColumns"
        - $ref: "#/components/parameters/FileName"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        description: A CSV, TSV, plain list or xlsx file of at most 256 MiB and 10 million rows.
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "202": {$ref: "#/components/responses/OneJob"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/coupons/grant:
    post:
      operationId: grantCoupons
      tags: [Codes]
      x-roles: [admin]
      summary: Start giving a new coupon to each user of a file
      description: Each user in the file gets one coupon and one `coupon.issued` webhook. The file is read and checked as in an import.
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - {name: dryRun, in: query, description: Checks the file and returns the report without granting anything., schema: {type: boolean, default: false}}
        - {name: skipInvalid, in: query, description: Grants to the users in valid rows and skips the rest., schema: {type: boolean, default: false}}
        - {name: encoding, in: query, description: As for an import., schema: {type: string}}
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/ColumnMap"
        - $ref: "#/components/parameters/IgnoredColumns"
        - $ref: "#/components/parameters/FileName"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        description: A plain list of user ids, or a CSV, TSV or xlsx file with a column of them.
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "202": {$ref: "#/components/responses/OneJob"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/campaigns/{id}/jobs:
    get:
      operationId: listJobs
      tags: [Codes]
      x-roles: [admin, viewer]
      summary: List a campaign's jobs
      parameters:
        - $ref: "#/components/parameters/CampaignId"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The jobs, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/jobs/{id}:
    get:
      operationId: getJob
      tags: [Codes]
      x-roles: [admin, viewer]
      summary: Read a job's progress
      parameters:
        - $ref: "#/components/parameters/JobId"
      responses:
        "200": {$ref: "#/components/responses/OneJob"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/jobs/{id}/cancel:
    post:
      operationId: cancelJob
      tags: [Codes]
      x-roles: [admin]
      summary: Stop a job and keep the codes made so far
      parameters:
        - $ref: "#/components/parameters/JobId"
      responses:
        "200": {$ref: "#/components/responses/OneJob"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/jobs/{id}/revoke:
    post:
      operationId: revokeJob
      tags: [Codes]
      x-roles: [admin]
      summary: Revoke a job's unused codes
      description: |
        Also stops the job. If `revoking` is true in the answer, the remaining codes are being revoked in the background.
        A code that is held or used is revoked only if its order gives it back.

        409: `wrong_kind`, for a job whose `total` is 0, such as a dry run.
      parameters:
        - $ref: "#/components/parameters/JobId"
      responses:
        "200": {$ref: "#/components/responses/OneJob"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/keys:
    post:
      operationId: createKey
      tags: [Operations]
      x-roles: [admin]
      summary: Create an API key
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/KeyInput"}}}
      responses:
        "201":
          description: The key. Only this answer has the secret `key`. A repeat with the same `Idempotency-Key` does not.
          content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listKeys
      tags: [Operations]
      x-roles: [admin]
      summary: List API keys
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of keys, without their secrets.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/keys/{id}:
    delete:
      operationId: deleteKey
      tags: [Operations]
      x-roles: [admin]
      summary: Revoke an API key
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        "204": {description: Every node refuses the key within 5 seconds.}
        default: {$ref: "#/components/responses/Failure"}

  /v1/endpoints:
    post:
      operationId: createEndpoint
      tags: [Operations]
      x-roles: [admin]
      summary: Register an endpoint
      description: |
        Dibs signs its calls to an endpoint as Standard Webhooks, with the body `{type, timestamp, data}`. The endpoint gets
        the `events` that it subscribes to, each at least once and in any order. See `Webhook`.

        If a campaign names it in `fulfilmentEndpointId`, it also gets `reward.deliver` and `reward.revoke`, each with
        `data.deliveryId`. It must refuse a `reward.deliver` that arrives after its `reward.revoke`.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/EndpointInput"}}}
      responses:
        "201": {$ref: "#/components/responses/OneEndpoint"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      operationId: listEndpoints
      tags: [Operations]
      x-roles: [admin]
      summary: List endpoints
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of endpoints, without their secrets.
          content: {application/json: {schema: {$ref: "#/components/schemas/EndpointPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/endpoints/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    get:
      operationId: getEndpoint
      tags: [Operations]
      x-roles: [admin]
      summary: Read an endpoint
      responses:
        "200": {$ref: "#/components/responses/OneEndpoint"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      operationId: updateEndpoint
      tags: [Operations]
      x-roles: [admin]
      summary: Change an endpoint
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/EndpointInput"}}}
      responses:
        "200": {$ref: "#/components/responses/OneEndpoint"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: deleteEndpoint
      tags: [Operations]
      x-roles: [admin]
      summary: Delete an endpoint
      description: |
        Webhooks that are still waiting for it are not sent.

        409: `endpoint_in_use`, while a campaign names it or a cancel would have to revoke a reward there.
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Failure"}

  /v1/endpoints/{id}/rotate-secret:
    post:
      operationId: rotateEndpointSecret
      tags: [Operations]
      x-roles: [admin]
      summary: Replace an endpoint's secret
      description: |
        For 24 hours each call is signed with the former secret too. A repeat makes yet another secret, and does not shorten that time.

        429: `rate_limited`, after 10 within a day.
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        "200": {$ref: "#/components/responses/OneEndpoint"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/endpoints/{id}/reward-calls:
    get:
      operationId: listRewardCalls
      tags: [Operations]
      x-roles: [admin]
      summary: Read the log of an endpoint's reward calls
      description: Newest first. A call is kept for `DIBS_WEBHOOK_LOG_DAYS`.
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of calls.
          content: {application/json: {schema: {$ref: "#/components/schemas/RewardCallPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/endpoints/{id}/messages:
    get:
      operationId: listMessages
      tags: [Operations]
      x-roles: [admin]
      summary: Read an endpoint's delivery log
      description: Newest first. A message is kept for `DIBS_WEBHOOK_LOG_DAYS`.
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/MessageStatus"}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of messages.
          content: {application/json: {schema: {$ref: "#/components/schemas/MessagePage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /v1/endpoints/{id}/messages/{messageId}/replay:
    post:
      operationId: replayMessage
      tags: [Operations]
      x-roles: [admin]
      summary: Send one message again
      description: Whatever its status, it becomes `PENDING` and is queued at once, with the same `webhook-id`.
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: messageId, in: path, required: true, schema: {type: string}}
      responses:
        "202": {$ref: "#/components/responses/Replayed"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/endpoints/{id}/replay:
    post:
      operationId: replayMessages
      tags: [Operations]
      x-roles: [admin]
      summary: Send an endpoint's messages again
      description: By default, resends all that are `FAILED` or waiting for a retry. Each keeps its `webhook-id`.
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ReplayInput"}}}
      responses:
        "202": {$ref: "#/components/responses/Replayed"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/users/{userId}/personal-data:
    delete:
      operationId: erasePersonalData
      tags: [Operations]
      x-roles: [admin, support]
      summary: Erase a user's name and phone
      description: The user's entries, coupons, redemptions and history stay, under the same `userId`.
      parameters:
        - $ref: "#/components/parameters/UserId"
      responses:
        "204": {description: "Name and phone are gone from Postgres and Redis, or were never there."}
        default: {$ref: "#/components/responses/Failure"}

  /v1/audit-log:
    get:
      operationId: listAuditLog
      tags: [Operations]
      x-roles: [admin]
      summary: List who changed or exported what
      description: Newest first. Claims and a shop's own redemptions and refunds are not here, but in the entries and the history.
      parameters:
        - {name: action, in: query, schema: {$ref: "#/components/schemas/AuditAction"}}
        - {name: resourceId, in: query, schema: {type: string}}
        - {name: campaignId, in: query, schema: {type: integer, format: int64}}
        - {name: keyId, in: query, description: Only what this key did., schema: {type: integer, format: int64}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of the audit log.
          content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}
        default: {$ref: "#/components/responses/Failure"}

  /healthz:
    get:
      operationId: getHealth
      tags: [Operations]
      x-roles: [public]
      security: []
      summary: Check that the process is alive
      responses:
        "200":
          description: Alive, whatever the state of its dependencies.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Failure"}

  /readyz:
    get:
      operationId: getReadiness
      tags: [Operations]
      x-roles: [public]
      security: []
      summary: Check that the node takes traffic
      responses:
        "200":
          description: "`READY`, or `DEGRADED`: a dependency is down or takes no writes, and the routes that can do without it still work."
          content: {application/json: {schema: {$ref: "#/components/schemas/Readiness"}}}
        "503":
          description: "`STARTING` or `STOPPING`."
          content: {application/json: {schema: {$ref: "#/components/schemas/Readiness"}}}
        default: {$ref: "#/components/responses/Failure"}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Operations]
      x-roles: [admin, service, viewer]
      summary: Read this node's metrics
      description: A `service` key does not get the metrics that could reveal who has won an event.
      responses:
        "200":
          description: Prometheus's text format.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Failure"}

  /openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [Operations]
      x-roles: [public]
      security: []
      summary: Read this document
      responses:
        "200":
          description: The OpenAPI document.
          content: {application/yaml: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Failure"}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: An API key, or a participant's JWT from the shop's own login, with `exp` and with the user in `sub`.

  parameters:
    Sheet: {name: sheet, in: query, description: The sheet of a workbook. It is needed if several hold rows., schema: {type: string}}
    ColumnMap:
      name: map
      in: query
      description: "`Heading:field` reads the column with that heading as that field. `FileColumn` lists the fields."
      schema: {type: array, items: {type: string}}
    IgnoredColumns:
      name: ignore
      in: query
      description: The heading of a column to leave out, or `*` for all that are not understood.
      schema: {type: array, items: {type: string}}
    FileName: {name: fileName, in: query, description: Kept with the job., schema: {type: string, maxLength: 255}}
    CampaignId: {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    RoundNumber: {name: "n", in: path, required: true, description: The round's number., schema: {type: integer, format: int32, minimum: 1}}
    JobId: {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    RedemptionId: {name: id, in: path, required: true, schema: {type: string}}
    CouponCode: {name: code, in: path, required: true, schema: {type: string}}
    UserId: {name: userId, in: path, required: true, schema: {type: string}}
    UserFilter: {name: userId, in: query, description: Only this user., schema: {type: string}}
    OrderFilter: {name: orderId, in: query, description: Only this order., schema: {type: string}}
    CouponStatusFilter: {name: status, in: query, schema: {$ref: "#/components/schemas/CouponStatus"}}
    Format: {name: format, in: query, schema: {$ref: "#/components/schemas/ListFormat"}}
    Cursor: {name: cursor, in: query, description: The previous page's `nextCursor`., schema: {type: string}}
    Limit:
      name: limit
      in: query
      description: The number of items on a page.
      schema: {type: integer, format: int64, minimum: 1, maximum: 1000, default: 50, x-go-type-skip-optional-pointer: false}
    RoundQuery:
      name: round
      in: query
      description: By default, the latest round whose announcement time has passed, or round 1 if there is none.
      schema: {type: integer, format: int32, minimum: 1, x-go-type-skip-optional-pointer: false}
    DryRun:
      name: dryRun
      in: query
      description: Checks the change without saving it. The answer is the campaign as it would be, with all its `rounds`.
      schema: {type: boolean, default: false}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        Repeating a request with the same key returns the first answer's HTTP status and resource, with
        `Idempotent-Replayed: true` and without any secret. A different request with that key gets 422
        `idempotency_mismatch`. Dibs remembers a key for as long as the resource exists. A key is the same with and
        without double quotes around it.
      schema: {type: string}

  headers:
    RetryAfter: {description: Seconds to wait before asking again., schema: {type: integer}}

  responses:
    Failure:
      description: The request failed or was refused. When waiting may help, `Retry-After` says how many seconds.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    EventFailure:
      description: The request failed or was refused.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorEnvelope"}}}
    OneCampaign:
      description: The campaign.
      headers:
        ETag: {description: "Changes when someone edits the campaign, but not when the server updates its rounds.", schema: {type: string}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Campaign"}}}
    OneCoupon:
      description: The coupon.
      content: {application/json: {schema: {$ref: "#/components/schemas/Coupon"}}}
    OneRedemption:
      description: The redemption.
      content: {application/json: {schema: {$ref: "#/components/schemas/Redemption"}}}
    OneJob:
      description: The job.
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    OnePool:
      description: The pool.
      content: {application/json: {schema: {$ref: "#/components/schemas/Pool"}}}
    Replayed:
      description: The messages are queued to be sent again.
      content: {application/json: {schema: {$ref: "#/components/schemas/Replay"}}}
    OneEndpoint:
      description: The endpoint.
      content: {application/json: {schema: {$ref: "#/components/schemas/Endpoint"}}}

  # In Go an optional field is a plain value. `x-go-type-skip-optional-pointer: false` makes it a pointer where absent
  # differs from zero.
  schemas:
    Problem:
      description: An error, as in RFC 9457.
      type: object
      required: [status, title, detail, code, requestId]
      properties:
        status: {type: integer, description: The HTTP status.}
        title: {type: string}
        detail: {type: string, description: An explanation for people. Its wording may change.}
        code: {type: string, description: The error's name for programs. It does not change.}
        requestId: {type: string, description: The id to search for in the server's log.}
        errors: {type: array, description: The fields that are wrong in an `invalid_request`., items: {$ref: "#/components/schemas/FieldError"}}
        columns: {type: array, description: The columns of a file that was refused because of them., items: {$ref: "#/components/schemas/FileColumn"}}
        sheets: {type: array, description: The sheets of a workbook that was refused for having several., items: {type: string}}
        redemptionId: {type: string, description: The user's own hold that caused the order to be refused.}
        holdExpiresAt: {$ref: "#/components/schemas/OptionalTime"}
      example: {status: 409, title: Conflict, detail: Every coupon is taken., code: sold_out, requestId: 5f1c9a7e20b34d68}
    FieldError:
      type: object
      required: [field, message]
      properties:
        field: {type: string}
        message: {type: string}
    ExternalId:
      description: |
        The shop's own id for a user, an order, a line, a product, a category or a return, 1 to 128 bytes. An integer is taken as its exact digits. A new one may
        not start or end with a space or an invisible character.
      oneOf: [{type: string, minLength: 1, maxLength: 128}, {type: integer}]
      x-go-type: string
    ClientIp:
      description: The shopper's IPv4 or IPv6 address. Dibs counts guesses for it, and keeps only its hash, for 10 minutes.
      type: string
    LocalTime:
      description: |
        An RFC 3339 time, or a local time (`2027-01-04T13:00`) or date (`2027-01-04`) in the campaign's `timeZone`.
        A date may have `/` or `.` in place of `-`. A date as an end includes that whole day. A local time that daylight saving skips or repeats is refused.
      type: string
    OptionalTime:
      description: A time that is absent where it does not apply.
      type: string
      format: date-time
      x-go-type-skip-optional-pointer: false
    NextCursor: {type: string, description: The `cursor` of the next page; absent on the last.}
    ListFormat:
      description: "`json`, the default, is paged. `csv` and `xlsx` give the whole list as a file."
      type: string
      enum: [json, csv, xlsx]

    # Campaigns
    CampaignKind:
      description: |
        `event`: the first entrants win and learn it at `announceAt`. `drop`: the first claims get a coupon at once.
        `codes`: generated or imported single-use codes. `shared`: one public code, good for the first redemptions.
      type: string
      enum: [event, drop, codes, shared]
    CampaignStatus:
      description: |
        Only an `ACTIVE` campaign, the default, accepts claims and redemptions. `ENDED` also takes it off the public
        lists. You can change from any status to any other.
      type: string
      enum: [ACTIVE, PAUSED, ENDED]
    RewardType:
      description: |
        `FREE_SHIPPING` takes off the order's `shipping`. `BALANCE` is a gift card, which is not for `shared`: it pays what the
        other coupons have left, shipping too, combines with any coupon, and can be spent over several orders.
        `PARTNER_CODE`, for events and drops, gives each winner another company's code from the campaign's pool.
      type: string
      enum: [DISCOUNT_RATE, DISCOUNT_AMOUNT, ITEM_GIFT, FREE_SHIPPING, BALANCE, PARTNER_CODE]
    AppliesTo:
      description: |
        The lines that a campaign discounts: all, unless `skus` or `categories` name some. An exclusion wins. Case, and spaces
        around a name, do not matter. An order with no such line, or without lines, gets `no_matching_lines`.
      type: object
      additionalProperties: false
      properties:
        skus: {type: array, maxItems: 1000, x-go-name: SKUs, items: {$ref: "#/components/schemas/ExternalId"}}
        categories: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/ExternalId"}}
        excludeSkus: {type: array, maxItems: 1000, x-go-name: ExcludeSKUs, items: {$ref: "#/components/schemas/ExternalId"}}
        excludeCategories: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/ExternalId"}}
    Reward:
      description: What a coupon gives. Each `type` has its own fields. A discount never exceeds what it applies to.
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {$ref: "#/components/schemas/RewardType"}
        percent: {type: number, format: double, maximum: 100, description: "For `DISCOUNT_RATE`: the rate, with up to two decimals."}
        maxAmount: {type: integer, format: int64, description: "For `DISCOUNT_RATE` and `FREE_SHIPPING`: a cap on the discount."}
        amount: {type: integer, format: int64, description: "For `DISCOUNT_AMOUNT`: the amount taken off. For `BALANCE`: what a card starts with."}
        sku: {type: string, x-go-name: SKU, description: "For `ITEM_GIFT`: the item."}
        quantity: {type: integer, format: int64, description: "For `ITEM_GIFT`: how many."}
    Tier:
      description: The reward of a round's places up to `upTo`, after those of the tiers before it.
      type: object
      additionalProperties: false
      required: [upTo, reward]
      properties:
        upTo: {type: integer, format: int64, minimum: 1}
        reward: {$ref: "#/components/schemas/Reward"}
    UserSegments:
      description: The user's segments, for campaigns that name some. Only a key's count. A participant's come from the token's `segments` claim.
      type: array
      maxItems: 1000
      items: {$ref: "#/components/schemas/ExternalId"}
    CampaignInput:
      description: |
        A new campaign, or changes to one. Creating requires `kind`, `name`, `reward`, `currency`, `validUntil` and
        `totalLimit` (`roundLimit` instead if it repeats); also `prefix`, except for `shared`, which needs `code`; and
        `announceAt` for an `event`. In a change, an absent field stays as it is and `null` clears a nullable one.
      type: object
      additionalProperties: false
      properties:
        kind:
          allOf: [{$ref: "#/components/schemas/CampaignKind"}]
          x-go-type-skip-optional-pointer: false
        name: {type: string, minLength: 1, maxLength: 100, x-go-type-skip-optional-pointer: false}
        description: {type: string, x-go-type-skip-optional-pointer: false}
        prefix:
          description: Starts every generated code. 1 to 5 of A-Z and 0-9, unique among campaigns.
          type: string
          x-go-type-skip-optional-pointer: false
        reward:
          allOf: [{$ref: "#/components/schemas/Reward"}]
          x-go-type-skip-optional-pointer: false
        currency: {type: string, description: The ISO 4217 code of a currency in use., x-go-type-skip-optional-pointer: false}
        minOrderAmount:
          description: The smallest `amount` that an order may have, before any discount. By default 0.
          type: integer
          format: int64
          minimum: 0
          x-go-type-skip-optional-pointer: false
        appliesTo:
          allOf: [{$ref: "#/components/schemas/AppliesTo"}]
          nullable: true
        budget:
          description: |
            For `codes` and `shared`: the most discount that the campaign gives in all, holds included. An order that would pass it
            gets `budget_exhausted`. `null` or -1 means no budget, and 0 is refused.
          type: integer
          format: int64
          nullable: true
        totalLimit:
          description: The total number of coupons, or of redemptions for `shared`. -1 means no limit, and 0 is refused.
          type: integer
          format: int64
          x-go-type-skip-optional-pointer: false
        roundLimit:
          description: Winners in each round of a repeating campaign, in place of `totalLimit`.
          type: integer
          format: int64
          x-go-type-skip-optional-pointer: false
        timeZone:
          description: The IANA zone of local times and daily rounds. By default the server's `DIBS_TIME_ZONE`.
          type: string
          x-go-type-skip-optional-pointer: false
        validFrom:
          description: When coupons can first be redeemed. By default now.
          allOf: [{$ref: "#/components/schemas/LocalTime"}]
          x-go-type-skip-optional-pointer: false
        validUntil:
          description: When coupons expire.
          allOf: [{$ref: "#/components/schemas/LocalTime"}]
          x-go-type-skip-optional-pointer: false
        validDays:
          description: |
            Makes each coupon expire at the end of the Nth local day after it was won, announced, issued, assigned, granted or
            imported with an owner, or at `validUntil` if that is earlier. Not for `shared`.
          type: integer
          format: int32
          nullable: true
        opensAt:
          description: When round 1 opens, by default `validFrom`. After you change a daily campaign's times, it is the first opening at the new time.
          allOf: [{$ref: "#/components/schemas/LocalTime"}]
          x-go-type-skip-optional-pointer: false
        closesAt:
          description: |
            When the round that opens at `opensAt` closes, written as a `LocalTime`. If you leave it out, each round closes at
            the earliest of its announcement, the next round's opening and `validUntil`.
          type: string
          nullable: true
        announceAt:
          description: When the event's round that opens at `opensAt` is announced. It may not be before `closesAt`, and every round must be announced before `validUntil`.
          allOf: [{$ref: "#/components/schemas/LocalTime"}]
          x-go-type-skip-optional-pointer: false
        repeatDailyUntil:
          description: The last date (`2027-01-10`) on which a round opens. Every round keeps the same local times.
          type: string
          nullable: true
        repeatOn:
          description: "With `repeatDailyUntil`: the local weekdays on which rounds open, from `MON` to `SUN`. By default all."
          type: array
          nullable: true
          items: {type: string}
        repeatAt:
          description: |
            With `repeatDailyUntil`: the local times, such as `10:00`, at which rounds open in each day, from `opensAt` on. With this or
            `repeatOn`, each round closes and is announced as long after its opening as round 1, and closes by the next opening at the latest.
          type: array
          nullable: true
          items: {type: string}
        drawSeconds:
          description: "For `event`: whoever enters in a round's first so many seconds is ranked by lot, ahead of all later entrants. By default 0."
          type: integer
          format: int64
          minimum: 0
          x-go-type-skip-optional-pointer: false
        waitlist:
          description: "For `event`: how many runners-up each round keeps, to take the places of coupons that are revoked or lapse. By default 0."
          type: integer
          format: int64
          minimum: 0
          maximum: 100000
          x-go-type-skip-optional-pointer: false
        tiers:
          description: "For `event` and `drop`: other rewards for each round's first places. The rest get `reward`."
          type: array
          nullable: true
          maxItems: 20
          items: {$ref: "#/components/schemas/Tier"}
        segments:
          description: Only users in one of these may claim an event or a drop, or redeem a `shared` or `codes` coupon. Case does not matter.
          type: array
          nullable: true
          maxItems: 1000
          items: {$ref: "#/components/schemas/ExternalId"}
        uniquePhone:
          description: Allows one entry per phone number a round, compared in E.164. By default false.
          type: boolean
          x-go-type-skip-optional-pointer: false
        phoneRegion:
          description: The region, such as `KR`, of phone numbers that have no country code.
          type: string
          x-go-type-skip-optional-pointer: false
        code:
          description: "For `shared`: the public code. It may be that of a campaign which is `ENDED` or past its `validUntil`."
          type: string
          x-go-type-skip-optional-pointer: false
        perUserLimit:
          description: "For `shared`: uses per user, by default 1. For `event` and `drop`: wins in all rounds together, by default any number. -1 is no limit."
          type: integer
          format: int64
          x-go-type-skip-optional-pointer: false
        stackable:
          description: Lets its coupons share an order with other campaigns' coupons. By default false.
          type: boolean
          x-go-type-skip-optional-pointer: false
        fulfilmentEndpointId: {type: integer, format: int64, nullable: true, description: The endpoint that delivers the reward.}
        status:
          allOf: [{$ref: "#/components/schemas/CampaignStatus"}]
          x-go-type-skip-optional-pointer: false
        claimsPaused:
          description: Refuses claims with `campaign_paused` while existing coupons can still be redeemed. By default false.
          type: boolean
          x-go-type-skip-optional-pointer: false
      example:
        kind: event
        name: Lunch draw
        prefix: LUNCH
        reward: {type: DISCOUNT_RATE, percent: 12.5, maxAmount: 5000}
        currency: KRW
        roundLimit: 100
        timeZone: Asia/Seoul
        validFrom: "2027-01-04"
        validUntil: "2027-01-31"
        opensAt: "2027-01-04T13:00"
        closesAt: "2027-01-04T13:10"
        announceAt: "2027-01-05T13:00"
        repeatDailyUntil: "2027-01-10"
    Campaign:
      description: A campaign. `CampaignInput` explains the fields; those that do not apply to its kind are absent.
      type: object
      required: [id, version, kind, name, status, claimsPaused, reward, currency, minOrderAmount, stackable, timeZone,
        validFrom, validUntil, uniquePhone, createdAt, updatedAt]
      properties:
        id: {type: integer, format: int64}
        version: {type: integer, format: int64, description: Rises with every change.}
        kind: {$ref: "#/components/schemas/CampaignKind"}
        name: {type: string}
        description: {type: string}
        status: {$ref: "#/components/schemas/CampaignStatus"}
        claimsPaused: {type: boolean}
        prefix: {type: string}
        code: {type: string}
        reward: {$ref: "#/components/schemas/Reward"}
        currency: {type: string}
        minOrderAmount: {type: integer, format: int64}
        appliesTo:
          allOf: [{$ref: "#/components/schemas/AppliesTo"}]
          x-go-type-skip-optional-pointer: false
        budget: {type: integer, format: int64, description: "`discountTotal` in the stats is how much of it is used."}
        stackable: {type: boolean}
        totalLimit: {type: integer, format: int64}
        roundLimit: {type: integer, format: int64}
        perUserLimit: {type: integer, format: int64}
        timeZone: {type: string}
        validFrom: {type: string, format: date-time}
        validUntil: {type: string, format: date-time}
        validDays: {type: integer, format: int32}
        opensAt: {$ref: "#/components/schemas/OptionalTime"}
        closesAt: {$ref: "#/components/schemas/OptionalTime"}
        announceAt: {$ref: "#/components/schemas/OptionalTime"}
        repeatDailyUntil: {type: string, description: A date in `timeZone`.}
        repeatOn: {type: array, items: {type: string}}
        repeatAt: {type: array, items: {type: string}}
        drawSeconds: {type: integer, format: int64}
        waitlist: {type: integer, format: int64}
        tiers: {type: array, items: {$ref: "#/components/schemas/Tier"}}
        segments: {type: array, items: {type: string}}
        uniquePhone: {type: boolean}
        phoneRegion: {type: string}
        fulfilmentEndpointId: {type: integer, format: int64}
        rounds: {type: array, description: In a dry run only., items: {$ref: "#/components/schemas/Round"}}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    CampaignPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Campaign"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    PublicState:
      description: An event never shows `SOLD_OUT`, which would give away its result.
      type: string
      enum: [UPCOMING, OPEN, SOLD_OUT, PAUSED, CLOSED]
    CampaignState:
      type: object
      required: [name, round, state, opensAt, closesAt, serverTime]
      properties:
        name: {type: string}
        round: {type: integer, format: int32}
        state: {$ref: "#/components/schemas/PublicState"}
        opensAt: {type: string, format: date-time}
        closesAt: {type: string, format: date-time}
        announceAt: {$ref: "#/components/schemas/OptionalTime"}
        drawCommitment: {type: string, description: "For a round with a lot: the SHA-256 of its seed, in hex."}
        updatedAt: {type: string, format: date-time, description: When the campaign was last edited.}
        nextRound:
          description: The round after this one, unless claims are stopped. It may open at the moment that this one closes.
          x-go-type-skip-optional-pointer: false
          allOf: [{$ref: "#/components/schemas/NextRound"}]
        serverTime: {type: string, format: date-time, description: For a countdown that does not trust the device's clock.}
    NextRound:
      type: object
      required: [round, opensAt, closesAt]
      properties:
        round: {type: integer, format: int32}
        opensAt: {type: string, format: date-time}
        closesAt: {type: string, format: date-time}
        announceAt: {$ref: "#/components/schemas/OptionalTime"}
        drawCommitment: {type: string}
    CampaignStats:
      type: object
      required: [entries, issued, used, expired, revoked, discountTotal]
      properties:
        entries: {type: integer, format: int64}
        issued: {type: integer, format: int64}
        used: {type: integer, format: int64, description: "The uses that have not been cancelled, including holds. A gift card counts once for each order."}
        expired: {type: integer, format: int64}
        revoked: {type: integer, format: int64}
        discountTotal: {type: integer, format: int64, description: "The discount given or held, less what cancels and returns have given back."}
    Report:
      type: object
      required: [days]
      properties:
        days: {type: array, items: {$ref: "#/components/schemas/ReportDay"}}
    ReportDay:
      description: Cancels and returns count on the day when they happen, so a day that is over never changes, and its sums may be negative.
      type: object
      required: [date, entries, issued, redeemed, cancelled, orderAmount, discount]
      properties:
        date: {type: string, description: A date in the campaign's `timeZone`.}
        entries: {type: integer, format: int64}
        issued: {type: integer, format: int64, description: "The coupons that were won, generated, imported, granted or issued."}
        redeemed: {type: integer, format: int64, description: "The uses, including holds."}
        cancelled: {type: integer, format: int64, description: "The uses that were given back, including holds that expired."}
        orderAmount: {type: integer, format: int64, description: "The `amount` of the orders, less what was cancelled or returned."}
        discount: {type: integer, format: int64, description: "The discount given, less what was given back. Over all days it adds up to `discountTotal`."}
    RoundState:
      description: A round is `FINAL` when nobody else can win and all its winners are in Postgres. It is `ANNOUNCED` when its results can be read.
      type: string
      enum: [UPCOMING, OPEN, SOLD_OUT, CLOSED, FINAL, ANNOUNCED]
    Round:
      type: object
      required: [round, opensAt, closesAt, limit, entries, issued, state]
      properties:
        round: {type: integer, format: int32, description: Counts from 1.}
        opensAt: {type: string, format: date-time}
        closesAt: {type: string, format: date-time}
        announceAt: {$ref: "#/components/schemas/OptionalTime"}
        limit: {type: integer, format: int64, description: How many can win; -1 is no limit.}
        entries: {type: integer, format: int64}
        issued: {type: integer, format: int64, description: "The coupons, with those of promotions."}
        waiting: {type: integer, format: int64, description: The runners-up who are on the waitlist.}
        promoted: {type: integer, format: int64, description: The runners-up who have taken a place that fell free.}
        state: {$ref: "#/components/schemas/RoundState"}
        soldOutAt:
          type: string
          format: date-time
          x-go-type-skip-optional-pointer: false
          description: For a drop that is full, when its last place was taken. Later claims are not recorded.
        rebuiltAt:
          type: string
          format: date-time
          x-go-type-skip-optional-pointer: false
          description: |
            When the round was last rebuilt after a restart or loss of Redis, while it could still take winners.
            Entries from before then may be missing.
    RoundPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Round"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}

    # Claims
    ClaimInput:
      description: A claim. `userId` is required unless a participant's token supplies it. An event requires `name` and `phone`.
      type: object
      additionalProperties: false
      properties:
        userId: {$ref: "#/components/schemas/ExternalId"}
        name: {type: string, maxLength: 100}
        phone: {type: string, description: "7 to 15 digits; with `uniquePhone`, a whole number with its area code."}
        segments: {$ref: "#/components/schemas/UserSegments"}
        round:
          description: The round that the claim is for. A retry that outlives it then gets `closed`, and does not enter the next.
          type: integer
          format: int32
          minimum: 1
          x-go-type-skip-optional-pointer: false
      example: {userId: u-1042, name: Kim Minji, phone: 010-2345-6789}
    ClaimStatus: {type: string, enum: [ENTERED, ALREADY_ENTERED, ISSUED, ALREADY_ISSUED, PENDING]}
    Claim:
      description: The answer to a claim. An event's has `announceAt`; a drop's has `coupon` unless it is `PENDING`.
      type: object
      required: [status, round]
      properties:
        status: {$ref: "#/components/schemas/ClaimStatus"}
        round: {type: integer, format: int32}
        announceAt: {$ref: "#/components/schemas/OptionalTime"}
        coupon:
          allOf: [{$ref: "#/components/schemas/Coupon"}]
          x-go-type-skip-optional-pointer: false
      example: {status: ENTERED, round: 1, announceAt: "2027-01-05T04:00:00Z"}
    ResultStatus: {type: string, enum: [PENDING, WON, NOT_WON]}
    Result:
      type: object
      required: [round, status]
      properties:
        round: {type: integer, format: int32}
        status: {$ref: "#/components/schemas/ResultStatus"}
        announceAt: {$ref: "#/components/schemas/OptionalTime"}
        couponCode: {type: string, description: Only with `WON`.}
        waitlistPosition: {type: integer, format: int64, description: "For a runner-up, with `NOT_WON`. The next to be promoted has 1."}
    Participant:
      type: object
      required: [rounds]
      properties:
        rounds: {type: array, description: Newest first., items: {$ref: "#/components/schemas/ParticipantRound"}}
    ParticipantRound:
      description: A round that a user has entered. While its status is `PENDING`, it has only `round` and `announceAt` besides.
      type: object
      required: [round, status]
      properties:
        round: {type: integer, format: int32}
        status: {$ref: "#/components/schemas/ResultStatus"}
        announceAt: {$ref: "#/components/schemas/OptionalTime"}
        rank: {type: integer, format: int64, description: "As an `Entry`'s. The losers of a lot have their `ticket` instead."}
        ticket: {type: string, description: For an entry in a lot.}
        waitlistPosition: {type: integer, format: int64, description: As in a `Result`.}
        tier: {type: integer, description: As a `Winner`'s.}
        coupon:
          description: The coupon as it is now. A revoked one is shown too, with `NOT_WON`.
          x-go-type-skip-optional-pointer: false
          allOf: [{$ref: "#/components/schemas/Coupon"}]
    Draw:
      description: |
        A user's ticket is the HMAC-SHA256 of their id under the seed's 32 bytes, in hex. A user who entered before `endsAt` has won if
        their ticket is at most `lastWinningTicket` or is in `promoted`, and is not in `passedOver`. Those fields and `seed` appear with the announcement.
      type: object
      required: [commitment, entrants, endsAt]
      properties:
        commitment: {type: string, description: "The SHA-256 of the seed's bytes, in hex."}
        entrants: {type: integer, format: int64}
        endsAt: {type: string, format: date-time, description: Later entrants are ranked by arrival.}
        seed: {type: string, description: In hex.}
        lastWinningTicket: {type: string, description: Absent if nobody in the lot won at the closing.}
        passedOver:
          description: "The tickets that were good enough and have not won: their users were at the win cap or shared a phone, or were revoked."
          type: array
          items: {type: string}
          x-go-type-skip-optional-pointer: false
        promoted:
          description: The tickets that have won from the waitlist.
          type: array
          items: {type: string}
          x-go-type-skip-optional-pointer: false
    RunnerUp:
      type: object
      required: [userId, position]
      properties:
        userId: {type: string}
        position: {type: integer, format: int64}
        name: {type: string}
        phone: {type: string}
    RunnerUpPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/RunnerUp"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    Winner:
      type: object
      required: [userId, rank, couponCode, couponStatus]
      properties:
        userId: {type: string}
        rank: {type: integer, format: int64, description: "The order of arrival or, with a lot, of the tickets, counted from 1."}
        name: {type: string}
        phone: {type: string}
        couponCode: {type: string}
        couponStatus: {$ref: "#/components/schemas/CouponStatus"}
        tier: {type: integer, description: "Which of the campaign's `tiers` the prize is from, counted from 1. Absent for its own `reward`."}
        partnerCode: {type: string}
        replaces: {type: string, description: "For a winner from the waitlist: the user whose place fell free."}
        passedOn: {type: boolean, description: True once this winner's place has gone to a runner-up.}
        revokeReason: {type: string, description: What the operator who disqualified the winner gave as the reason.}
    WinnerPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Winner"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    Entry:
      type: object
      required: [round, userId, rank, enteredAt, won]
      properties:
        round: {type: integer, format: int32}
        userId: {type: string}
        rank: {type: integer, format: int64, description: "As a winner's. With a lot it is 0 until the closing, and stays 0 unless the user has won, waits or was passed over."}
        ticket: {type: string, description: "For an entry in a lot, from the announcement on."}
        enteredAt: {type: string, format: date-time}
        won: {type: boolean, description: It becomes false if the coupon is revoked.}
    EntryPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}

    # Event API
    Event:
      description: An event campaign, with the times of its current or next round.
      type: object
      required: [id, eventName, eventContent, maxParticipants, startTime, endTime, announceTime, createdAt, updatedAt]
      properties:
        id: {type: integer, format: int64}
        eventName: {type: string}
        eventContent: {type: string, description: The campaign's `description`.}
        maxParticipants: {type: integer, format: int64, description: How many win in a round; -1 is no limit.}
        startTime: {type: string, format: date-time}
        endTime: {type: string, format: date-time}
        announceTime: {type: string, format: date-time}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
    EventList:
      type: object
      required: [content, page]
      properties:
        content: {type: array, items: {$ref: "#/components/schemas/Event"}}
        page: {$ref: "#/components/schemas/PageInfo"}
    PageInfo:
      type: object
      required: [size, number, totalElements, totalPages]
      properties:
        size: {type: integer, format: int64}
        number: {type: integer, format: int64, description: "Counts from 0, unlike the `page` parameter."}
        totalElements: {type: integer, format: int64}
        totalPages: {type: integer, format: int64}
    ApplyInput:
      description: An entry. `userId` is required unless a participant's token supplies it. Unknown fields are ignored.
      type: object
      required: [eventId, name, phone]
      properties:
        userId: {$ref: "#/components/schemas/ExternalId"}
        eventId: {type: integer, format: int64, description: It may also be sent as a string of digits.}
        name: {type: string, maxLength: 100}
        phone: {type: string, description: "7 to 15 digits; with `uniquePhone`, a number that can be put in E.164."}
        segments: {$ref: "#/components/schemas/UserSegments"}
      example: {userId: 1042, eventId: 1, name: Kim Minji, phone: 010-2345-6789}
    ApplyResult:
      type: object
      required: [applyResponseMessage, alreadyEntered, round]
      properties:
        applyResponseMessage: {type: string}
        alreadyEntered: {type: boolean}
        round: {type: integer, format: int32}
    WinnerCheck:
      type: object
      required: [winningYn, announced, round]
      properties:
        winningYn: {type: boolean}
        announced: {type: boolean}
        round: {type: integer, format: int32}
    EventEnvelope:
      type: object
      required: [code, message, data, timestamp]
      properties:
        code: {type: integer, description: The HTTP status.}
        message: {type: string}
        data: {$ref: "#/components/schemas/Event"}
        timestamp: {type: string, format: date-time}
    EventListEnvelope:
      type: object
      required: [code, message, data, timestamp]
      properties:
        code: {type: integer, description: The HTTP status.}
        message: {type: string}
        data: {$ref: "#/components/schemas/EventList"}
        timestamp: {type: string, format: date-time}
    ApplyEnvelope:
      type: object
      required: [code, message, data, timestamp]
      properties:
        code: {type: integer, description: The HTTP status.}
        message: {type: string}
        data: {$ref: "#/components/schemas/ApplyResult"}
        timestamp: {type: string, format: date-time}
    WinnerCheckEnvelope:
      type: object
      required: [code, message, data, timestamp]
      properties:
        code: {type: integer, description: The HTTP status.}
        message: {type: string}
        data: {$ref: "#/components/schemas/WinnerCheck"}
        timestamp: {type: string, format: date-time}
    ErrorEnvelope:
      type: object
      required: [code, message, data, timestamp]
      properties:
        code: {type: integer, description: The HTTP status.}
        message: {type: string}
        errorCode: {type: string, description: The stable `code` that a `Problem` would carry.}
        data: {nullable: true, description: Always null.}
        timestamp: {type: string, format: date-time}

    # Redemptions
    RedemptionInput:
      description: An order and the codes to spend on it. `orderId` is required, except in a preview.
      type: object
      additionalProperties: false
      required: [codes, userId, amount, currency]
      properties:
        codes: {type: array, minItems: 1, maxItems: 10, description: A code given twice counts once., items: {type: string}}
        userId: {$ref: "#/components/schemas/ExternalId"}
        orderId: {$ref: "#/components/schemas/ExternalId"}
        clientIp: {$ref: "#/components/schemas/ClientIp"}
        amount:
          description: The part of the order that coupons apply to, without shipping.
          type: integer
          format: int64
          minimum: 0
          # A pointer although required, so that a forgotten amount is not taken for an order of 0.
          x-go-type: "*int64"
        lines:
          description: The cart. The lines' amounts must add up to `amount`. Without lines, only shipping can be returned.
          type: array
          maxItems: 500
          items: {$ref: "#/components/schemas/OrderLine"}
        shipping: {type: integer, format: int64, minimum: 0, description: What shipping costs. It is outside `amount`.}
        segments: {$ref: "#/components/schemas/UserSegments"}
        currency: {type: string, description: Must be that of every coupon's campaign.}
        holdSeconds:
          description: Holds the coupons for this long, up to 7 days. If you have not confirmed by then, they are given back.
          type: integer
          format: int64
          minimum: 1
          maximum: 604800
          x-go-type-skip-optional-pointer: false
      example: {codes: [SPRING7], userId: u-1042, orderId: o-77031, amount: 3490, currency: EUR, holdSeconds: 900}
    OrderLine:
      type: object
      additionalProperties: false
      required: [id, amount]
      properties:
        id: {$ref: "#/components/schemas/ExternalId"}
        sku:
          allOf: [{$ref: "#/components/schemas/ExternalId"}]
          x-go-name: SKU
        categories: {type: array, maxItems: 50, items: {$ref: "#/components/schemas/ExternalId"}}
        quantity: {type: integer, format: int64, minimum: 1, default: 1, x-go-type-skip-optional-pointer: false}
        amount: {type: integer, format: int64, minimum: 0, description: The price of the whole quantity., x-go-type: "*int64"}
      example: {id: "1", sku: RUN-42, categories: [shoes], quantity: 2, amount: 15800}
    SuggestInput:
      description: A `RedemptionInput` without `codes`. `userId` is required unless a participant's token supplies it.
      type: object
      additionalProperties: false
      required: [amount, currency]
      properties:
        userId: {$ref: "#/components/schemas/ExternalId"}
        orderId: {$ref: "#/components/schemas/ExternalId"}
        clientIp: {$ref: "#/components/schemas/ClientIp"}
        amount: {type: integer, format: int64, minimum: 0, x-go-type: "*int64"}
        lines: {type: array, maxItems: 500, items: {$ref: "#/components/schemas/OrderLine"}}
        shipping: {type: integer, format: int64, minimum: 0}
        segments: {$ref: "#/components/schemas/UserSegments"}
        currency: {type: string}
        holdSeconds: {type: integer, format: int64, minimum: 1, maximum: 604800, x-go-type-skip-optional-pointer: false}
    Suggestion:
      type: object
      required: [best, coupons]
      properties:
        best: {$ref: "#/components/schemas/BestCoupons"}
        coupons: {type: array, description: "Each coupon by itself, the largest discount first.", items: {$ref: "#/components/schemas/SuggestedCoupon"}}
    BestCoupons:
      type: object
      required: [codes, discount, total]
      properties:
        codes: {type: array, description: Send them in this order. It is empty if no coupon would take anything off., items: {type: string}}
        discount: {type: integer, format: int64}
        total: {type: integer, format: int64}
    SuggestedCoupon:
      type: object
      required: [code, discount]
      properties:
        code: {type: string}
        discount: {type: integer, format: int64}
        refusal: {type: string, description: The `code` of the refusal that it would get.}
    ReturnInput:
      type: object
      additionalProperties: false
      required: [returnId]
      properties:
        returnId: {$ref: "#/components/schemas/ExternalId"}
        lines: {type: array, maxItems: 500, items: {$ref: "#/components/schemas/ReturnedLine"}}
        shipping: {type: integer, format: int64, minimum: 0, description: "How much of the order's `shipping`, before any discount, comes back."}
      example: {returnId: r-1, lines: [{id: "1", quantity: 1}]}
    ReturnedLine:
      type: object
      additionalProperties: false
      required: [id, quantity]
      properties:
        id: {$ref: "#/components/schemas/ExternalId"}
        quantity: {type: integer, format: int64, minimum: 1}
    Return:
      type: object
      required: [returnId, refund, discountReturned, createdAt]
      properties:
        returnId: {type: string}
        lines: {type: array, items: {$ref: "#/components/schemas/ReturnedLine"}}
        shipping: {type: integer, format: int64, description: "The shipping that came back. With the order's last unit, that is all that was left."}
        refund: {type: integer, format: int64, description: What to pay back to the customer.}
        discountReturned: {type: integer, format: int64, description: What has gone back to budgets and gift cards.}
        createdAt: {type: string, format: date-time}
    LineDiscount:
      description: A discount is shared among its lines by what is left of each. Rounding favours the largest remainders, and then the earlier line.
      type: object
      required: [id, discount]
      properties:
        id: {type: string}
        discount: {type: integer, format: int64}
    ExtendInput:
      type: object
      additionalProperties: false
      required: [holdSeconds]
      properties:
        holdSeconds: {type: integer, format: int64, minimum: 1, maximum: 604800, description: How long from now the hold is to last.}
      example: {holdSeconds: 900}
    CancelInput:
      type: object
      additionalProperties: false
      properties:
        reason: {type: string, description: Kept as `cancelReason`.}
        onlyIfHeld: {type: boolean, description: Refuses to refund a `COMPLETED` redemption.}
        force: {type: boolean, description: For `admin` only. Gives the coupons back without waiting for the endpoint to answer `reward.revoke`.}
    RedemptionStatus: {type: string, enum: [PENDING, HELD, COMPLETED, CANCELLING, CANCELLED, FAILED]}
    DeliveryStatus:
      description: |
        The status of the reward's delivery to the campaign's endpoint. If it fails, the redemption fails and the coupons are
        given back. The exception is a confirmed hold, which stays `COMPLETED` because the order has been paid.
      type: string
      enum: [PENDING, DELIVERED, FAILED, REVOKED]
    AppliedCoupon:
      description: One coupon's share of an order's discount.
      type: object
      required: [code, campaignId, discount, reward]
      properties:
        code: {type: string}
        campaignId: {type: integer, format: int64}
        discount: {type: integer, format: int64}
        reward: {$ref: "#/components/schemas/Reward"}
    SkippedCoupon:
      description: A coupon that was sent and is not spent.
      type: object
      required: [code, reason]
      properties:
        code: {type: string}
        reason: {type: string, description: "`nothing_to_discount`."}
    Preview:
      type: object
      required: [discount, total, coupons]
      properties:
        discount: {type: integer, format: int64}
        total: {type: integer, format: int64, description: "`amount` and `shipping`, less `discount`."}
        lines: {type: array, description: Only for an order with lines., items: {$ref: "#/components/schemas/LineDiscount"}}
        shippingDiscount: {type: integer, format: int64, description: Only for an order with shipping., x-go-type-skip-optional-pointer: false}
        coupons: {type: array, items: {$ref: "#/components/schemas/AppliedCoupon"}}
        skipped: {type: array, items: {$ref: "#/components/schemas/SkippedCoupon"}}
    Redemption:
      type: object
      required: [id, status, userId, orderId, amount, currency, discount, total, coupons, createdAt]
      properties:
        id: {type: string, description: Random and opaque.}
        status: {$ref: "#/components/schemas/RedemptionStatus"}
        userId: {type: string}
        orderId: {type: string}
        amount: {type: integer, format: int64}
        currency: {type: string}
        discount: {type: integer, format: int64}
        total: {type: integer, format: int64, description: "`amount` and `shipping`, less `discount`."}
        lines: {type: array, description: Only for an order with lines., items: {$ref: "#/components/schemas/LineDiscount"}}
        shippingDiscount: {type: integer, format: int64, description: Only for an order with shipping., x-go-type-skip-optional-pointer: false}
        coupons: {type: array, items: {$ref: "#/components/schemas/AppliedCoupon"}}
        skipped: {type: array, items: {$ref: "#/components/schemas/SkippedCoupon"}}
        shipping: {type: integer, format: int64}
        returns: {type: array, description: "Oldest first. They change neither `discount` nor `total`.", items: {$ref: "#/components/schemas/Return"}}
        holdExpiresAt: {$ref: "#/components/schemas/OptionalTime"}
        delivery: {$ref: "#/components/schemas/DeliveryStatus"}
        failureCode: {type: string, description: "Why it `FAILED`, as a `Problem`'s `code`."}
        cancelReason: {type: string, description: "Unless Dibs gave it itself, it is masked for a viewer, and erased with the user's personal data."}
        cardRefund:
          description: What gift cards had paid that were revoked, expired or ended by the time of the cancel. They do not get it back, so refund it as money.
          type: integer
          format: int64
        workflowId: {type: string, description: The id to search for in the Temporal UI. Do not rely on its form.}
        createdAt: {type: string, format: date-time}
      example:
        id: 0b9d6c1e-52a7-4f38-9c44-7e1a2d8f6b03
        status: HELD
        userId: u-1042
        orderId: o-77031
        amount: 3490
        currency: EUR
        discount: 524
        total: 2966
        coupons: [{code: SPRING7, campaignId: 2, discount: 524, reward: {type: DISCOUNT_RATE, percent: 15}}]
        holdExpiresAt: "2027-03-01T09:15:00Z"
        createdAt: "2027-03-01T09:00:00Z"
    RedemptionPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Redemption"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}

    # Coupons and history
    CouponStatus:
      description: An unused coupon is `EXPIRED` from the moment of its `validUntil`.
      type: string
      enum: [ISSUED, HELD, USED, EXPIRED, REVOKED]
    Coupon:
      description: A coupon has its campaign's dates and reward unless it has its own. It is never valid outside its campaign's dates.
      type: object
      required: [code, campaignId, campaignName, status, usable, createdAt, validFrom, validUntil, reward, currency, minOrderAmount]
      properties:
        code: {type: string}
        campaignId: {type: integer, format: int64}
        campaignName: {type: string}
        status: {$ref: "#/components/schemas/CouponStatus"}
        usable: {type: boolean, description: Whether an order that meets its terms could spend it now.}
        unusableReason: {type: string, description: "The `code` of the refusal that redeeming it would give, whatever the order."}
        userId: {type: string, description: Absent while anyone may use the code.}
        usedAt: {$ref: "#/components/schemas/OptionalTime"}
        createdAt: {type: string, format: date-time}
        jobId: {type: integer, format: int64, description: "The job that generated, imported or granted it."}
        validFrom: {type: string, format: date-time}
        validUntil: {type: string, format: date-time}
        reward: {$ref: "#/components/schemas/Reward"}
        currency: {type: string}
        minOrderAmount: {type: integer, format: int64}
        appliesTo:
          allOf: [{$ref: "#/components/schemas/AppliesTo"}]
          x-go-type-skip-optional-pointer: false
        partnerCode: {type: string, description: "For the reward `PARTNER_CODE`. Once the coupon is revoked, only an admin gets it."}
        balance:
          description: What is left on a gift card, less what is held. At 0 the card is `USED`.
          type: integer
          format: int64
          x-go-type-skip-optional-pointer: false
    CouponPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Coupon"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    HistoryAction: {type: string, enum: [USE, CANCEL_USE, RETURN]}
    HistoryStatus: {type: string, enum: [SUCCESS, FAIL]}
    HistoryRecord:
      description: One attempt to use a code or give it back.
      type: object
      required: [id, action, status, preview, code, userId, createdAt]
      properties:
        id: {type: integer, format: int64}
        action: {$ref: "#/components/schemas/HistoryAction"}
        status: {$ref: "#/components/schemas/HistoryStatus"}
        failReason: {type: string, description: "The refusal's `code`, or `other_code_refused` where another code of the order was at fault."}
        preview: {type: boolean, description: True for a refused preview.}
        code: {type: string}
        campaignId: {type: integer, format: int64, description: Absent for an unknown code.}
        userId: {type: string}
        orderId: {type: string}
        redemptionId: {type: string}
        returnId: {type: string}
        amount: {type: integer, format: int64, description: "The discount that a `USE` gave, or that a `CANCEL_USE` or `RETURN` gave back."}
        createdAt: {type: string, format: date-time}
    HistoryPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/HistoryRecord"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}

    # Codes
    OwnerInput:
      description: "The user who gets the coupon. Send `clientIp` only when you assign a code."
      type: object
      additionalProperties: false
      required: [userId]
      properties:
        userId: {$ref: "#/components/schemas/ExternalId"}
        clientIp: {$ref: "#/components/schemas/ClientIp"}
    GenerateInput:
      type: object
      additionalProperties: false
      required: [count]
      properties:
        count: {type: integer, format: int64, minimum: 1, maximum: 10000000}
    JobKind: {type: string, enum: [GENERATE, IMPORT, GRANT, POOL]}
    Pool:
      type: object
      required: [unused, given, discarded, needed, held]
      properties:
        unused: {type: integer, format: int64}
        given: {type: integer, format: int64}
        discarded: {type: integer, format: int64}
        needed: {type: integer, format: int64, description: "How many codes the rounds that are not final would still take if they all filled up, or -1 without a limit."}
        held: {type: boolean, description: "True if Postgres has lost commits, so that some of the unused codes may have been given. The pool gives none until it is released."}
    ReleaseInput:
      type: object
      additionalProperties: false
      required: [discard]
      properties:
        discard: {type: integer, format: int64, minimum: 0, description: How many of the oldest unused codes are never to be given., x-go-type: "*int64"}
    JobStatus: {type: string, enum: [RUNNING, SUCCEEDED, FAILED, CANCELLED]}
    Job:
      description: Background work that generates, imports or grants codes. It is `SUCCEEDED` only once all of them are stored.
      type: object
      required: [id, campaignId, kind, status, done, total, revoking, revoked, createdAt]
      properties:
        id: {type: integer, format: int64}
        campaignId: {type: integer, format: int64}
        kind: {$ref: "#/components/schemas/JobKind"}
        status: {$ref: "#/components/schemas/JobStatus"}
        done: {type: integer, format: int64}
        total: {type: integer, format: int64, description: "How many codes the job is to store. For a file, only new codes count."}
        revoking: {type: boolean, description: True while the job's codes are still being revoked.}
        revoked: {type: integer, format: int64, description: How many unused codes were revoked with the job. Codes that orders give back later are counted only in the campaign's stats.}
        fileName: {type: string}
        report:
          allOf: [{$ref: "#/components/schemas/JobReport"}]
          x-go-type-skip-optional-pointer: false
        workflowId: {type: string, description: The id to search for in the Temporal UI. Do not rely on its form.}
        createdAt: {type: string, format: date-time}
    JobPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Job"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    JobReport:
      description: What happened to the rows of an import or a grant.
      type: object
      required: [imported, existing, duplicates, invalid, ignoredColumns, problems, dryRun]
      properties:
        imported: {type: integer, format: int64}
        existing: {type: integer, format: int64, description: Codes that Dibs already had.}
        duplicates: {type: integer, format: int64, description: Rows that repeat an earlier one.}
        invalid: {type: integer, format: int64}
        statuses: {$ref: "#/components/schemas/StatusCounts"}
        columns: {type: array, items: {$ref: "#/components/schemas/FileColumn"}}
        ignoredColumns: {type: array, description: The headings of the columns that were not read., items: {type: string}}
        problems: {type: array, items: {$ref: "#/components/schemas/LineProblem"}}
        dryRun: {type: boolean}
    StatusCounts:
      description: How many of the file's new codes have each status. They are counted even if the job does not store them.
      type: object
      required: [issued, used, expired, revoked]
      properties:
        issued: {type: integer, format: int64}
        used: {type: integer, format: int64}
        expired: {type: integer, format: int64}
        revoked: {type: integer, format: int64}
    FileColumn:
      type: object
      required: [heading, use]
      properties:
        heading: {type: string, description: "For a column without one, its letter, as in `column C`."}
        use:
          description: |
            The field that the column is read as: `code`, `userId`, `status`, `active`, `used`, `useLimit`, `validFrom`, `validUntil`,
            `amount` or `balance`. Otherwise `harmless`, `ignored`, `empty`, or `unknown` for a column that stops the import.
          type: string
    LineProblem:
      type: object
      required: [line, cause]
      properties:
        line: {type: integer, format: int64, description: Counts from 1.}
        cause: {type: string}

    # Operations
    Role:
      description: |
        `admin` may do everything. `service` is for the shop's backend: claims, results, wallets, coupon look-up and
        redemptions. `viewer` reads and searches, with names, phones and codes masked. `support` reads one user, code or
        order at a time, which is audited, and can cancel, revoke a coupon, issue one and erase.
      type: string
      enum: [admin, service, viewer, support]
    KeyInput:
      type: object
      additionalProperties: false
      required: [name, role]
      properties:
        name: {type: string, minLength: 1, maxLength: 100}
        role: {$ref: "#/components/schemas/Role"}
      example: {name: checkout, role: service}
    Key:
      type: object
      required: [id, name, role, createdAt]
      properties:
        id: {type: integer, format: int64}
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        key: {type: string, description: "The credential, shown once: Dibs keeps only its hash."}
        createdAt: {type: string, format: date-time}
        revokedAt: {$ref: "#/components/schemas/OptionalTime"}
    KeyPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Key"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    EndpointInput:
      description: A new endpoint, which requires `url`, or changes to one.
      type: object
      additionalProperties: false
      properties:
        url:
          type: string
          description: A private address is refused unless `DIBS_ALLOW_PRIVATE_URLS` is set.
          x-go-type-skip-optional-pointer: false
        events:
          type: array
          description: What it subscribes to, from this moment on. An endpoint that only delivers rewards needs none.
          items: {$ref: "#/components/schemas/EventType"}
          x-go-type-skip-optional-pointer: false
      example: {url: "https://shop.example/hooks/dibs", events: [coupon.issued, redemption.completed]}
    Endpoint:
      type: object
      required: [id, url, events, createdAt]
      properties:
        id: {type: integer, format: int64}
        url: {type: string}
        events: {type: array, items: {$ref: "#/components/schemas/EventType"}}
        secret: {type: string, description: "Verifies the signature of calls. Shown once, on creation and on rotation."}
        disabled: {type: boolean, description: "True if it has answered a webhook with 410. Its webhooks wait until you edit it or replay them."}
        createdAt: {type: string, format: date-time}
    EndpointPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Endpoint"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    EventType:
      type: string
      enum:
        [coupon.issued, round.announced, campaign.sold_out, redemption.held, redemption.completed, redemption.cancelled,
         redemption.failed, redemption.returned, delivery.failed, job.finished, round.rebuilt, store.rolled_back]
    Webhook:
      description: |
        The body of a call to a subscriber. The headers `webhook-id`, `webhook-timestamp` and `webhook-signature` are those
        of Standard Webhooks. Anything but a 2xx within 10 seconds is retried under the same `webhook-id`, for about three days.
        `WebhookEvent` is the same body, with a schema for each `type`.
      type: object
      required: [type, timestamp, data]
      properties:
        type: {$ref: "#/components/schemas/EventType"}
        timestamp: {type: string, format: date-time, description: "When it happened, not when it was sent."}
        data: {$ref: "#/components/schemas/WebhookData"}
    WebhookData:
      x-go-type: json.RawMessage
      anyOf:
        - $ref: "#/components/schemas/CouponIssuedData"
        - $ref: "#/components/schemas/RoundAnnouncedData"
        - $ref: "#/components/schemas/SoldOutData"
        - $ref: "#/components/schemas/RedemptionData"
        - $ref: "#/components/schemas/JobFinishedData"
        - $ref: "#/components/schemas/RoundRebuiltData"
        - $ref: "#/components/schemas/StoreRolledBackData"
    WebhookEvent:
      description: The body of any call to an endpoint, as the schema that its `type` names.
      oneOf:
        - $ref: "#/components/schemas/CouponIssuedEvent"
        - $ref: "#/components/schemas/RoundAnnouncedEvent"
        - $ref: "#/components/schemas/CampaignSoldOutEvent"
        - $ref: "#/components/schemas/RedemptionHeldEvent"
        - $ref: "#/components/schemas/RedemptionCompletedEvent"
        - $ref: "#/components/schemas/RedemptionCancelledEvent"
        - $ref: "#/components/schemas/RedemptionFailedEvent"
        - $ref: "#/components/schemas/RedemptionReturnedEvent"
        - $ref: "#/components/schemas/DeliveryFailedEvent"
        - $ref: "#/components/schemas/JobFinishedEvent"
        - $ref: "#/components/schemas/RoundRebuiltEvent"
        - $ref: "#/components/schemas/StoreRolledBackEvent"
        - $ref: "#/components/schemas/RewardDeliverEvent"
        - $ref: "#/components/schemas/RewardRevokeEvent"
      discriminator:
        propertyName: type
        mapping:
          coupon.issued: "#/components/schemas/CouponIssuedEvent"
          round.announced: "#/components/schemas/RoundAnnouncedEvent"
          campaign.sold_out: "#/components/schemas/CampaignSoldOutEvent"
          redemption.held: "#/components/schemas/RedemptionHeldEvent"
          redemption.completed: "#/components/schemas/RedemptionCompletedEvent"
          redemption.cancelled: "#/components/schemas/RedemptionCancelledEvent"
          redemption.failed: "#/components/schemas/RedemptionFailedEvent"
          redemption.returned: "#/components/schemas/RedemptionReturnedEvent"
          delivery.failed: "#/components/schemas/DeliveryFailedEvent"
          job.finished: "#/components/schemas/JobFinishedEvent"
          round.rebuilt: "#/components/schemas/RoundRebuiltEvent"
          store.rolled_back: "#/components/schemas/StoreRolledBackEvent"
          reward.deliver: "#/components/schemas/RewardDeliverEvent"
          reward.revoke: "#/components/schemas/RewardRevokeEvent"
    CouponIssuedEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [coupon.issued]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/CouponIssuedData"}
    RoundAnnouncedEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [round.announced]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RoundAnnouncedData"}
    CampaignSoldOutEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [campaign.sold_out]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/SoldOutData"}
    RedemptionHeldEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [redemption.held]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RedemptionData"}
    RedemptionCompletedEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [redemption.completed]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RedemptionData"}
    RedemptionCancelledEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [redemption.cancelled]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RedemptionData"}
    RedemptionFailedEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [redemption.failed]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RedemptionData"}
    RedemptionReturnedEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [redemption.returned]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RedemptionData"}
    DeliveryFailedEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [delivery.failed]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RedemptionData"}
    JobFinishedEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [job.finished]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/JobFinishedData"}
    RoundRebuiltEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [round.rebuilt]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RoundRebuiltData"}
    StoreRolledBackEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [store.rolled_back]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/StoreRolledBackData"}
    RewardDeliverEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [reward.deliver]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RewardData"}
    RewardRevokeEvent:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [reward.revoke]}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/RewardData"}
    RewardData:
      description: The reward of one coupon, to deliver or to take back.
      type: object
      required: [deliveryId, redemptionId, campaignId, userId, orderId, code, reward, discount, currency]
      properties:
        deliveryId: {type: string, description: "The same in every attempt, and in the revoke."}
        redemptionId: {type: string}
        campaignId: {type: integer, format: int64}
        userId: {type: string}
        orderId: {type: string}
        code: {type: string}
        reward: {$ref: "#/components/schemas/Reward"}
        discount: {type: integer, format: int64}
        currency: {type: string}
    CouponIssuedData:
      description: A user has won a drop, an event's winner has been announced or promoted, or a coupon was issued or granted to a user.
      type: object
      required: [code, campaignId, userId, reward, validFrom, validUntil]
      properties:
        code: {type: string}
        campaignId: {type: integer, format: int64}
        userId: {type: string}
        round: {type: integer, format: int32}
        rank: {type: integer, format: int64}
        name: {type: string, description: "The winner's name, unless it has been erased. The delivery log leaves it out."}
        phone: {type: string, description: The winner's phone. The same rules apply as for `name`.}
        partnerCode: {type: string, description: The delivery log leaves it out.}
        tier: {type: integer}
        promoted: {type: boolean, description: True for a winner from the waitlist.}
        reward: {$ref: "#/components/schemas/Reward"}
        validFrom: {type: string, format: date-time}
        validUntil: {type: string, format: date-time}
    RoundAnnouncedData:
      description: The results of an event's round can be read.
      type: object
      required: [campaignId, round, winners, announceAt]
      properties:
        campaignId: {type: integer, format: int64}
        round: {type: integer, format: int32}
        winners: {type: integer, format: int64, description: The number of winners whose coupons have not been revoked.}
        announceAt: {type: string, format: date-time}
    SoldOutData:
      description: The last coupon of a drop's round, or the last use of a shared code, has been taken.
      type: object
      required: [campaignId, limit]
      properties:
        campaignId: {type: integer, format: int64}
        round: {type: integer, format: int32}
        limit: {type: integer, format: int64}
    RedemptionData:
      description: The redemption as it was just after the event, without `workflowId`.
      allOf:
        - $ref: "#/components/schemas/Redemption"
        - type: object
          required: [version]
          properties:
            version: {type: integer, format: int64, description: Grows with each change of this redemption.}
            returnId: {type: string, description: "In `redemption.returned`: which of the `returns` it tells of."}
    JobFinishedData:
      description: A job has succeeded, failed or been cancelled.
      type: object
      required: [id, campaignId, kind, status, done, total]
      properties:
        id: {type: integer, format: int64}
        campaignId: {type: integer, format: int64}
        kind: {$ref: "#/components/schemas/JobKind"}
        status: {$ref: "#/components/schemas/JobStatus"}
        done: {type: integer, format: int64}
        total: {type: integer, format: int64}
    RoundRebuiltData:
      description: A round that could still take winners was rebuilt after a restart or loss of Redis. Entries may be missing.
      type: object
      required: [campaignId, round, rebuiltAt]
      properties:
        campaignId: {type: integer, format: int64}
        round: {type: integer, format: int32}
        rebuiltAt: {type: string, format: date-time}
    StoreRolledBackData:
      description: Postgres has lost commits, in a failover or a restore.
      type: object
      required: [keptUntil, noticedAt]
      properties:
        keptUntil: {type: string, format: date-time, description: What happened between this time and `noticedAt` may be lost.}
        noticedAt: {type: string, format: date-time}
    MessageStatus: {type: string, enum: [PENDING, DELIVERED, FAILED]}
    Message:
      description: One event for one endpoint, with the result of the attempts to send it.
      type: object
      required: [id, type, timestamp, data, status, attempts]
      properties:
        id: {type: string, description: The `webhook-id`.}
        type: {$ref: "#/components/schemas/EventType"}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/WebhookData"}
        status: {$ref: "#/components/schemas/MessageStatus"}
        attempts: {type: integer, format: int32}
        nextAttemptAt: {$ref: "#/components/schemas/OptionalTime"}
        lastAttemptAt: {$ref: "#/components/schemas/OptionalTime"}
        lastStatusCode: {type: integer, format: int32, description: The HTTP status of the last answer.}
        lastError: {type: string, description: Why the last call had no answer.}
    MessagePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Message"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    RewardCall:
      description: One `reward.deliver` or `reward.revoke`, with the result of its last attempt. It is `PENDING` while it is being retried.
      type: object
      required: [id, type, redemptionId, status, attempts, lastAttemptAt]
      properties:
        id: {type: string, description: The `webhook-id`.}
        type: {type: string}
        redemptionId: {type: string}
        status: {$ref: "#/components/schemas/MessageStatus"}
        attempts: {type: integer, format: int32}
        lastAttemptAt: {type: string, format: date-time}
        lastStatusCode: {type: integer, format: int32, description: The HTTP status of the last answer.}
        lastError: {type: string, description: Why the last attempt had no answer.}
    RewardCallPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/RewardCall"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    ReplayInput:
      type: object
      additionalProperties: false
      properties:
        since: {type: string, description: "Only messages with a `timestamp` from this one on, in RFC 3339."}
        includeDelivered: {type: boolean, default: false, description: Also resends the messages that the endpoint has accepted.}
    Replay:
      type: object
      required: [replayed]
      properties:
        replayed: {type: integer, format: int64}
    AuditAction:
      type: string
      enum:
        [campaign.create, campaign.update, round.announce, pool.release, winners.export, coupons.export, coupon.issue, coupon.assign,
         coupon.revoke, job.create, job.cancel, job.revoke, redemption.cancel, redemption.force_cancel, redemption.confirm, redemption.extend,
         redemption.return, key.create, key.revoke,
         endpoint.create, endpoint.update, endpoint.delete, endpoint.replay, endpoint.rotate_secret, support.look_up, user.erase, schedule.trigger,
         round.rebuilt, store.rolled_back]
    AuditActor:
      type: object
      required: [role, console]
      properties:
        role: {type: string, description: "A key's `Role`, or `system` for a change that no request made."}
        keyId: {type: integer, format: int64, description: Absent for `DIBS_ADMIN_KEY` and for a `person`.}
        keyName: {type: string}
        person: {type: string, description: "For someone who signed in through the company's login: their e-mail address, user name or id there."}
        console: {type: boolean, description: "Whether the key was used in the console, and not on the API."}
    AuditRecord:
      description: |
        The record of a creation or an export has only `after`, and that of a deletion only `before`. Otherwise both hold
        the fields that changed. Codes are masked, and URLs are cut down to their origin.
      type: object
      required: [id, action, resourceId, actor, createdAt]
      properties:
        id: {type: integer, format: int64}
        action: {$ref: "#/components/schemas/AuditAction"}
        resourceId: {type: string, description: "An id, a round's number or a masked code; for an export, the campaign's id."}
        campaignId: {type: integer, format: int64}
        actor: {$ref: "#/components/schemas/AuditActor"}
        before: {type: object, additionalProperties: true}
        after: {type: object, additionalProperties: true}
        requestId: {type: string}
        createdAt: {type: string, format: date-time}
      example:
        id: 18
        action: campaign.update
        resourceId: "2"
        campaignId: 2
        actor: {role: admin, keyId: 3, keyName: marketing, console: true}
        before: {status: ACTIVE}
        after: {status: PAUSED}
        requestId: 5c1e09a47b3d2f68
        createdAt: "2027-03-01T09:00:00Z"
    AuditPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AuditRecord"}}
        nextCursor: {$ref: "#/components/schemas/NextCursor"}
    Health:
      type: object
      required: [status]
      properties:
        status: {$ref: "#/components/schemas/HealthStatus"}
    HealthStatus: {type: string, enum: [UP, DOWN]}
    ReadinessStatus: {type: string, enum: [READY, DEGRADED, STARTING, STOPPING]}
    Readiness:
      type: object
      required: [status, dependencies]
      properties:
        status: {$ref: "#/components/schemas/ReadinessStatus"}
        dependencies: {$ref: "#/components/schemas/Dependencies"}
    Dependencies:
      type: object
      required: [postgres, redis, temporal]
      properties:
        postgres: {$ref: "#/components/schemas/HealthStatus"}
        redis: {$ref: "#/components/schemas/HealthStatus"}
        temporal: {$ref: "#/components/schemas/HealthStatus"}
