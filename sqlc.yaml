version: "2"
sql:
  - engine: postgresql
    schema: [db/migrations, db/staged_entry.sql]
    queries: db/queries
    gen:
      go:
        package: query
        out: db/internal/query
        sql_package: pgx/v5
        initialisms: [id, url]
        # The released column coupon_view.withheld keeps its name. Go says Unannounced throughout.
        rename: {withheld: Unannounced, endpoint_ids: EndpointIDs, http_statuses: HTTPStatuses, ids: IDs, user_ids: UserIDs, order_ids: OrderIDs, campaign_ids: CampaignIDs, redemption_ids: RedemptionIDs, session_ids: SessionIDs, workflow_ids: WorkflowIDs, transaction_ids: TransactionIDs, return_ids: ReturnIDs}
        omit_unused_structs: true
        # NULL is Go's zero value throughout, as it is in the domain.
        overrides:
          - {db_type: timestamptz, go_type: time.Time}
          - {db_type: timestamptz, nullable: true, go_type: github.com/jackc/pgx/v5/pgtype/zeronull.Timestamptz}
          - {db_type: text, nullable: true, go_type: github.com/jackc/pgx/v5/pgtype/zeronull.Text}
          - {db_type: pg_catalog.int8, nullable: true, go_type: github.com/jackc/pgx/v5/pgtype/zeronull.Int8}
          - {db_type: pg_catalog.int4, nullable: true, go_type: github.com/jackc/pgx/v5/pgtype/zeronull.Int4}
          - {column: coupon_campaign.reward, go_type: github.com/dibs/dibs/coupon.Reward}
          - {column: audit_log.before, go_type: github.com/dibs/dibs/coupon.Fields}
          - {column: audit_log.after, go_type: github.com/dibs/dibs/coupon.Fields}
          - {column: job.report, go_type: {import: github.com/dibs/dibs/coupon, type: ImportReport, pointer: true}}
          - {column: redemption.lines, go_type: github.com/dibs/dibs/coupon.AppliedCoupons}
          - {column: redemption.cart, nullable: true, go_type: github.com/dibs/dibs/coupon.Lines}
          - {column: redemption.returns, nullable: true, go_type: github.com/dibs/dibs/coupon.Returns}
          - {column: coupon_campaign.applies_to, go_type: github.com/dibs/dibs/coupon.AppliesTo}
          - {column: redemption.skipped, go_type: github.com/dibs/dibs/coupon.Skips}
          - {column: redemption.blame, go_type: github.com/dibs/dibs/coupon.RefusalCause}
          - {column: coupon_campaign.tiers, nullable: true, go_type: github.com/dibs/dibs/coupon.Tiers}
          - {column: endpoint.former_secrets, go_type: {import: github.com/dibs/dibs/coupon, type: FormerSecret, slice: true}}
          - {column: redemption.segments, nullable: true, go_type: github.com/dibs/dibs/coupon.Segments}
