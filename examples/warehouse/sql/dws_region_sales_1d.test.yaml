tests:
  - name: counts an order once, however often it arrives
    given:
      dwd_orders:
        - { order_id: 1, region: EMEA, amount: 10.50, order_day: 2025-03-01 }
        - { order_id: 2, region: EMEA, amount: 4.50, order_day: 2025-03-01 }
        - { order_id: 1, region: EMEA, amount: 10.50, order_day: 2025-03-01 }
        - { order_id: 3, region: APAC, amount: 7, order_day: 2025-03-01 }
    expect:
      dws_region_sales:
        - { order_day: 2025-03-01, region: EMEA, orders: 2, revenue: 15 }
        - { order_day: 2025-03-01, region: APAC, orders: 1, revenue: 7 }
