# Every server gives the same figures, so each rule takes their maximum. alerts.test.yml tests the rules.
groups:
  - name: reelqueue
    rules:
      - alert: ReelqueueDeadLetters
        expr: max by (job) (reelqueue_dead_letter_depth) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Dead jobs: {{ $value }}."
          runbook: docs/runbook.md#reelqueuedeadletters

      - alert: ReelqueueDown
        expr: max by (job) (up{job="reelqueue"}) == 0 or absent(up{job="reelqueue"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No server gives metrics, so no other alert can fire."
          runbook: docs/runbook.md#reelqueuedown

      # Every worker process takes the maintenance queue.
      - alert: ReelqueueNoWorkers
        expr: max by (job) (reelqueue_workers{queue="maintenance"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No worker is running."
          runbook: docs/runbook.md#reelqueuenoworkers

      - alert: ReelqueueQueueUnserved
        expr: |
          max by (job, queue) (reelqueue_queue_oldest_age_seconds) > 0
          and max by (job, queue) (reelqueue_workers) == 0
          and on (job) max by (job) (reelqueue_workers) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Work waits in {{ $labels.queue }}, and no worker takes that queue."
          runbook: docs/runbook.md#reelqueuequeueunserved

      - alert: ReelqueueQueuePaused
        expr: |
          max by (job, queue) (reelqueue_queue_paused) == 1
          and max by (job, queue) (reelqueue_queue_oldest_age_seconds) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Work waits in {{ $labels.queue }}, which is paused."
          runbook: docs/runbook.md#reelqueuequeuepaused

      # Depth and age also grow in a healthy backlog, so neither is a reason to page.
      - alert: ReelqueueQueueStalled
        expr: |
          max by (job, queue) (reelqueue_queue_stalled_seconds) > 900
          and max by (job, queue) (reelqueue_workers) > 0
          and max by (job, queue) (reelqueue_queue_paused) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Work waits in {{ $labels.queue }}, and its workers finish none."
          runbook: docs/runbook.md#reelqueuequeuestalled

      # A pause is lifted for a moment to try again, which must not reset the alert.
      - alert: ReelqueueProviderRefuses
        expr: max by (job, provider, cause) (max_over_time(reelqueue_provider_paused{cause=~"auth|balance"}[1m])) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.provider }} is paused: {{ $labels.cause }}."
          runbook: docs/runbook.md#reelqueueproviderrefuses

      - alert: ReelqueueProviderLeftPaused
        expr: max by (job, provider) (reelqueue_provider_paused{cause=~"person|restore"}) == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.provider }} has waited over an hour for a person to resume it."
          runbook: docs/runbook.md#reelqueueproviderleftpaused

      - alert: ReelqueueStoragePaused
        expr: max by (job) (max_over_time(reelqueue_storage_paused[1m])) == 1
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "Storage fails or has gone back to a backup, so buying has stopped."
          runbook: docs/runbook.md#reelqueuestoragepaused

      # Workers look for the task for REELQUEUE_RECONCILE_MS, 10 minutes, before a person is needed.
      - alert: ReelqueueUnknownSubmits
        expr: max by (job) (reelqueue_unresolved_submits) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "Submits that may have been charged, with no task: {{ $value }}."
          runbook: docs/runbook.md#reelqueueunknownsubmits

      - alert: ReelqueueRepliesLost
        expr: max by (job) (increase(reelqueue_unknown_submits_total[1h])) > 5
        labels: { severity: warning }
        annotations:
          summary: "Submits keep losing their replies."
          runbook: docs/runbook.md#reelqueuereplieslost

      # One crash can expire many leases at once, so this asks for expiries that go on.
      - alert: ReelqueueLeasesExpiring
        expr: max by (job) (increase(reelqueue_lease_expiries_total[10m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Workers keep dying or freezing with jobs in hand."
          runbook: docs/runbook.md#reelqueueleasesexpiring

      - alert: ReelqueuePriceAbovePlan
        expr: max by (job, provider) (increase(reelqueue_above_plan_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.provider }} charges more than was planned."
          runbook: docs/runbook.md#reelqueuepriceaboveplan

      - alert: ReelqueueBudgetUsedUp
        expr: max by (job, catalog) (reelqueue_over_budget_clips) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Clips of {{ $labels.catalog }} that wait for budget: {{ $value }}."
          runbook: docs/runbook.md#reelqueuebudgetusedup

      - alert: ReelqueueSourceFailing
        expr: max by (job, catalog) (reelqueue_source_failures) >= 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.catalog }} could not be fetched {{ $value }} times in a row, so its prices may be out of date."
          runbook: docs/runbook.md#reelqueuesourcefailing

      - alert: ReelqueueFileNotBelieved
        expr: max by (job, catalog) (reelqueue_catalog_stopped + reelqueue_held_removals) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The last file of {{ $labels.catalog }} was stopped, or its removals are held."
          runbook: docs/runbook.md#reelqueuefilenotbelieved

      - alert: ReelqueueRedisMemory
        expr: max by (job) (reelqueue_redis_memory_used_bytes / (reelqueue_redis_memory_limit_bytes > 0)) > 0.7
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Redis uses {{ $value | humanizePercentage }} of its memory."
          runbook: docs/runbook.md#reelqueueredismemory
