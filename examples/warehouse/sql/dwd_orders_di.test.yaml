tests:
  - name: keeps paid orders and finds their region
    given:
      ods_orders:
        - { order_id: 1, country: DE, amount: 10.50, status: paid, ordered_at: 2025-03-01 23:59:59 }
        - { order_id: 2, country: jp, amount: 7, status: paid, ordered_at: 2025-03-02 00:00:00 }
        - { order_id: 3, country: US, amount: 99, status: cancelled, ordered_at: 2025-03-02 08:00:00 }
        - { order_id: 4, country: null, amount: 1, status: paid, ordered_at: 2025-03-02 09:00:00 }
    expect:
      dwd_orders:
        - { order_id: 1, region: EMEA, amount: 10.50, order_day: 2025-03-01 }
        - { order_id: 2, region: APAC, amount: 7, order_day: 2025-03-02 }
        - { order_id: 4, region: OTHER, amount: 1, order_day: 2025-03-02 }
