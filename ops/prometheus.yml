global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# Until an Alertmanager is named here, alerts show only on Prometheus's own page.
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["alertmanager:9093"]

scrape_configs:
  # ReelqueueDown looks for this job name.
  - job_name: reelqueue
    authorization:
      credentials_file: /run/secrets/read_token
    static_configs:
      - targets: ["api:3000"]
