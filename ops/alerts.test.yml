# promtool test rules ops/alerts.test.yml
# Each check lists every alert that fires, so it also shows that one cause raises no second alert.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: A long, healthy backlog pages nobody, nor does an idle queue with no worker
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_queue_oldest_age_seconds{queue="review"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_stalled_seconds{queue="review"}', values: 5x90 }
      - { series: 'reelqueue_queue_paused{queue="review"}', values: 0x90 }
      - { series: 'reelqueue_workers{queue="review"}', values: 1x90 }
      - { series: 'reelqueue_queue_oldest_age_seconds{queue="notify"}', values: 0x90 }
      - { series: 'reelqueue_queue_stalled_seconds{queue="notify"}', values: 0x90 }
      - { series: 'reelqueue_queue_paused{queue="notify"}', values: 0x90 }
      - { series: 'reelqueue_workers{queue="notify"}', values: 0x90 }
      - { series: 'reelqueue_workers{queue="maintenance"}', values: 1x90 }
      - { series: 'reelqueue_backlog_depth{lane="atlas"}', values: 90000-100x90 }
      - { series: 'reelqueue_backlog_oldest_age_seconds{lane="atlas"}', values: 0+60x90 }
    promql_expr_test:
      - eval_time: 90m
        expr: &firing count without (alertstate, job, severity) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: Dead jobs page once for two servers, until they are redriven
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_dead_letter_depth{instance="a"}', values: 0x4 3x5 0x5 }
      - { series: 'reelqueue_dead_letter_depth{instance="b"}', values: 0x4 3x5 0x5 }
    promql_expr_test:
      - { eval_time: 4m, expr: *firing, exp_samples: [] }
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueDeadLetters"}', value: 1 }
      - { eval_time: 11m, expr: *firing, exp_samples: [] }

  - name: One server of two down is no outage, and both are
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue", instance="a"}', values: 0x20 }
      - { series: 'up{job="reelqueue", instance="b"}', values: 1x9 0x10 }
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueDown"}', value: 1 }

  - name: A server that is not scraped at all is down
    interval: 1m
    input_series:
      - { series: 'up{job="other"}', values: 1x5 }
    promql_expr_test:
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueDown"}', value: 1 }

  - name: A restart pages nobody, and no workers is one alert
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_queue_oldest_age_seconds{queue="submit"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_stalled_seconds{queue="submit"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_paused{queue="submit"}', values: 0x90 }
      - { series: 'reelqueue_workers{queue="submit"}', values: 1 0 1x3 0x60 }
      - { series: 'reelqueue_workers{queue="maintenance"}', values: 1 0 1x3 0x60 }
    promql_expr_test:
      - { eval_time: 3m, expr: *firing, exp_samples: [] }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueNoWorkers"}', value: 1 }

  - name: A queue that no worker takes
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_queue_oldest_age_seconds{queue="render"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_stalled_seconds{queue="render"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_paused{queue="render"}', values: 0x90 }
      - { series: 'reelqueue_workers{queue="render"}', values: 0x90 }
      - { series: 'reelqueue_workers{queue="maintenance"}', values: 1x90 }
    promql_expr_test:
      - { eval_time: 4m, expr: *firing, exp_samples: [] }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueQueueUnserved", queue="render"}', value: 1 }

  - name: A paused queue pages only with work in it
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_queue_oldest_age_seconds{queue="poll"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_stalled_seconds{queue="poll"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_paused{queue="poll"}', values: 1x90 }
      - { series: 'reelqueue_workers{queue="poll"}', values: 1x90 }
      - { series: 'reelqueue_queue_oldest_age_seconds{queue="render"}', values: 0x90 }
      - { series: 'reelqueue_queue_stalled_seconds{queue="render"}', values: 0x90 }
      - { series: 'reelqueue_queue_paused{queue="render"}', values: 1x90 }
      - { series: 'reelqueue_workers{queue="render"}', values: 1x90 }
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueQueuePaused", queue="poll"}', value: 1 }

  - name: Workers that finish nothing
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_queue_oldest_age_seconds{queue="download"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_stalled_seconds{queue="download"}', values: 0+60x90 }
      - { series: 'reelqueue_queue_paused{queue="download"}', values: 0x90 }
      - { series: 'reelqueue_workers{queue="download"}', values: 1x90 }
    promql_expr_test:
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueQueueStalled", queue="download"}', value: 1 }

  - name: An empty balance
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_provider_paused{provider="atlas", cause="balance"}', values: 1x5 0x9 }
    promql_expr_test:
      - { eval_time: 1m, expr: *firing, exp_samples: [] }
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueProviderRefuses", provider="atlas", cause="balance"}', value: 1 }
      - { eval_time: 9m, expr: *firing, exp_samples: [] }

  - name: A person may pause a provider for an hour
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_provider_paused{provider="fal", cause="person"}', values: 1x90 }
    promql_expr_test:
      - { eval_time: 59m, expr: *firing, exp_samples: [] }
      - eval_time: 61m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueProviderLeftPaused", provider="fal"}', value: 1 }

  - name: A moment's storage fault pages nobody, and an outage does
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: "reelqueue_storage_paused", values: 1 0x8 1x10 }
    promql_expr_test:
      - { eval_time: 3m, expr: *firing, exp_samples: [] }
      - eval_time: 14m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueStoragePaused"}', value: 1 }

  - name: An unknown submit pages only if the search for it fails
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: "reelqueue_unresolved_submits", values: 1x10 0x8 1x20 }
    promql_expr_test:
      - { eval_time: 10m, expr: *firing, exp_samples: [] }
      - eval_time: 36m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueUnknownSubmits"}', value: 1 }

  - name: Replies that keep getting lost
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: "reelqueue_unknown_submits_total", values: 0x9 1x19 2+1x20 }
    promql_expr_test:
      - { eval_time: 25m, expr: *firing, exp_samples: [] }
      - eval_time: 45m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueRepliesLost"}', value: 1 }

  - name: One crash pages nobody, and a crash every minute does
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: "reelqueue_lease_expiries_total", values: 0 50x39 51+1x45 }
    promql_expr_test:
      - { eval_time: 35m, expr: *firing, exp_samples: [] }
      - eval_time: 80m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueLeasesExpiring"}', value: 1 }

  - name: Only the provider that charges more than was planned, for an hour
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_above_plan_total{provider="atlas"}', values: 0x4 2x85 }
      - { series: 'reelqueue_above_plan_total{provider="fal"}', values: 0x90 }
    promql_expr_test:
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueuePriceAbovePlan", provider="atlas"}', value: 1 }
      - { eval_time: 80m, expr: *firing, exp_samples: [] }

  - name: Only the catalog whose clips wait for budget
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_over_budget_clips{catalog="spring"}', values: 7x20 }
      - { series: 'reelqueue_over_budget_clips{catalog="fall"}', values: 0x20 }
    promql_expr_test:
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueBudgetUsedUp", catalog="spring"}', value: 1 }

  - name: A source is failing at its third failure in a row, until a fetch succeeds
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_source_failures{catalog="spring"}', values: 2x9 3x9 0x20 }
      - { series: 'reelqueue_source_failures{catalog="fall"}', values: 1x40 }
    promql_expr_test:
      - { eval_time: 5m, expr: *firing, exp_samples: [] }
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueSourceFailing", catalog="spring"}', value: 1 }
      - { eval_time: 25m, expr: *firing, exp_samples: [] }

  - name: A stopped file and held removals each call a person
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: 'reelqueue_catalog_stopped{catalog="spring"}', values: 1x20 }
      - { series: 'reelqueue_held_removals{catalog="spring"}', values: 0x20 }
      - { series: 'reelqueue_catalog_stopped{catalog="fall"}', values: 0x20 }
      - { series: 'reelqueue_held_removals{catalog="fall"}', values: 10x20 }
      - { series: 'reelqueue_catalog_stopped{catalog="winter"}', values: 0x20 }
      - { series: 'reelqueue_held_removals{catalog="winter"}', values: 0x20 }
    promql_expr_test:
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueFileNotBelieved", catalog="fall"}', value: 1 }
          - { labels: '{alertname="ReelqueueFileNotBelieved", catalog="spring"}', value: 1 }

  - name: Redis memory counts only against a known limit
    interval: 1m
    input_series:
      - { series: 'up{job="reelqueue"}', values: 1x90 }
      - { series: "reelqueue_redis_memory_used_bytes", values: 75x60 }
      - { series: "reelqueue_redis_memory_limit_bytes", values: 0x19 100x40 }
    promql_expr_test:
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - eval_time: 31m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="ReelqueueRedisMemory"}', value: 1 }
