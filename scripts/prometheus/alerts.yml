# Example alert rules. They expect one scrape job for each cluster, whose name starts with "kindred".
groups:
  - name: kindred-nodes
    rules:
      - alert: KindredNodeDown
        expr: up{job=~"kindred.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Start it, or if it is gone for good, run `kindred cluster remove` and `kindred cluster commit`.
      - alert: KindredNodeNotReady
        expr: kindred_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs but is no member"
          description: "`kindred status` on that node says what it waits for."
      - alert: KindredMemberUnreachable
        expr: min by (job, member) (kindred_member_up) == 0 and max by (job, member) (kindred_member_up) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} runs, but some members do not hear from it"
          description: Check the network between the peer ports, and that all have the same link key.
      - alert: KindredSeveralMembersDown
        expr: min by (job) (count by (job, instance) (kindred_member_up) - sum by (job, instance) (kindred_member_up)) >= 2
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "At least {{ $value }} members of {{ $labels.job }} are down"
          description: Some keys may have one copy within reach, or none. Bring the members back.

  - name: kindred-requests
    rules:
      - alert: KindredRequestsFailing
        expr: >
          sum by (job) (rate(kindred_request_errors_total{
            reason=~"unavailable|timeout|outcome_unknown|overload|disk_full|damaged|io"}[5m]))
          > 0.01 * sum by (job) (rate(kindred_request_duration_seconds_count[5m]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of the requests to {{ $labels.job }} fail"
          description: "`kindred status` gives each node's latest error."
      - alert: KindredRequestsSlow
        expr: histogram_quantile(0.99, rate(kindred_request_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One {{ $labels.operation }} in a hundred takes over 250 ms on {{ $labels.instance }}"
          description: Its log names slow keys. Look for a slow disk, a hot key or large objects.
      - alert: KindredManySiblings
        expr: >
          increase(kindred_object_siblings_count[10m])
          > ignoring (le) increase(kindred_object_siblings_bucket{le=~"25(\\.0)?"}[10m])
        labels: {severity: warning}
        annotations:
          summary: "Clients of {{ $labels.instance }} read objects with over 25 siblings"
          description: "`kindred status` names the keys. Their writers should merge, and write with the read's context."
      - alert: KindredLimitsReached
        expr: increase(kindred_request_errors_total{reason=~"too_large|too_many_siblings"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses writes: {{ $labels.reason }}"
          description: Its log names the keys.

  - name: kindred-data
    rules:
      - alert: KindredDiskFilling
        expr: kindred_disk_free_bytes < 0.15 * kindred_disk_size_bytes
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is over 85% full"
          description: Free some space or add members, before it refuses writes.
      - alert: KindredStoreInTrouble
        expr: kindred_store_problems > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has a full, failing or damaged disk"
          description: "`kindred status` says which."
      - alert: KindredStoreSetAside
        expr: increase(kindred_stores_set_aside_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} set a store aside"
          description: It salvages and refills by itself. Check the disk.
      - alert: KindredSalvageUnfinished
        expr: kindred_stores_to_salvage > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been salvaging a store for an hour"
          description: "No tombstone is removed meanwhile. `kindred status` says what it waits for."
      - alert: KindredCopiesQuarantined
        expr: kindred_quarantined_copies > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds salvaged copies that are not served"
          description: "Run `kindred quarantine list`, and then `merge` or `discard`."
      - alert: KindredKeysMayBeLost
        expr: kindred_possibly_lost_arcs > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "All owners of some arcs of {{ $labels.instance }} have lost data"
          description: "Start one on its old disk, or restore a snapshot and run `kindred accept-loss`."
      - alert: KindredValuesDamaged
        expr: increase(kindred_values_found_damaged_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has found damaged values"
          description: It fetches them again from other members. Check the disk.
      - alert: KindredKeysLost
        expr: max by (job) (kindred_lost_keys) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "At least {{ $value }} keys of {{ $labels.job }} have no sound copy within reach"
          description: "`kindred lost` lists them, and says what can be done."
      - alert: KindredCompactionBehind
        expr: kindred_leveldb_files{level="0"} >= 8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "LevelDB slows writes on {{ $labels.instance }}"
          description: The disk does not keep up. Give the node more memory or a faster disk, or add members.
      - alert: KindredHintsNotDraining
        expr: kindred_hints > 0 and increase(kindred_hints_delivered_total[15m]) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot hand over {{ $value }} keys"
          description: Their owner is down or refuses writes, so they have fewer copies than they should.
      - alert: KindredTransferStuck
        expr: kindred_transfer_arcs_left > 0 and changes(kindred_transfer_received_bytes[15m]) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has stopped receiving its arcs"
          description: "`kindred status` names the member that it waits for."

  - name: kindred-replication
    rules:
      - alert: KindredReplicationDisconnected
        expr: min by (job, link) (kindred_replication_connected) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Link {{ $labels.link }} cannot reach its cluster"
          description: Check that cluster and the network. Writes wait in the outbox meanwhile.
      - alert: KindredReplicationLagging
        expr: max by (job, link) (kindred_replication_lag_seconds) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Link {{ $labels.link }} is {{ $value | humanizeDuration }} behind"
          description: "`kindred replication status` says whether it is paused, cut off or at its bandwidth limit."
      - alert: KindredReplicationRefused
        expr: sum by (job, link) (kindred_replication_refused) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The cluster at link {{ $labels.link }} refuses some objects"
          description: "`kindred replication status` names them, and says why."

  - name: kindred-backups
    rules:
      - alert: KindredArchiveBehind
        expr: min by (job, place) (kindred_archive_lag_seconds) > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The archive in {{ $labels.place }} is {{ $value | humanizeDuration }} behind"
          description: Check that `kindred archive run` is running, and read its log. Past --history, it gets a gap.

  # Only a destination's driver reports it, so these drop `instance` and go on through a take-over.
  - name: kindred-delivery
    rules:
      - alert: KindredDeliveryFailing
        expr: max by (job, destination) (kindred_delivery_failing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Most attempts to deliver to {{ $labels.destination }} fail"
          description: "`kindred status` gives the last failure. Jobs are retried until they are archived."
      - alert: KindredDeliveryPaused
        expr: max by (job, destination) (kindred_delivery_backlog and kindred_delivery_paused == 1) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Destination {{ $labels.destination }} is paused with {{ $value }} jobs"
          description: Run `kindred delivery resume`, before they are archived.
      - alert: KindredDeliveryBacklogFilling
        expr: >
          max by (job, destination) (kindred_delivery_backlog / kindred_delivery_backlog_limit) >= 0.8
          or max by (job, destination) (kindred_delivery_backlog_bytes / (kindred_delivery_backlog_limit_bytes > 0)) >= 0.8
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The backlog of {{ $labels.destination }} is {{ $value | humanizePercentage }} full"
          description: Once it is full, jobs and the writes that make them are refused. Raise its rate or its limit.
      - alert: KindredDeliveryArchiving
        expr: max by (job, destination) (max_over_time(kindred_delivery_archived_jobs[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.destination }} has archived jobs, which it refused or did not take in time"
          description: "`kindred delivery replay` sends them again, and `kindred delivery purge` deletes them."
      - alert: KindredDeliveryDiscarding
        expr: >
          sum by (job, destination) (rate(kindred_delivery_jobs_total{outcome="discarded"}[5m]))
          > 0.1 * sum by (job, destination) (rate(kindred_delivery_jobs_total[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.destination }} refuses over a tenth of its jobs"
          description: "`kindred delivery status NAME` gives its last answer. Mend the cause, and then replay the jobs."
