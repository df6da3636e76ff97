tests:
  - name: adds up the latest total of each region
    given:
      dws_region_sales:
        - { order_day: 2025-03-01, region: EMEA, orders: 1, revenue: 10.50 }
        - { order_day: 2025-03-01, region: APAC, orders: 1, revenue: 7 }
        - { order_day: 2025-03-01, region: EMEA, orders: 2, revenue: 15 }
    expect:
      ads_daily_sales:
        - { order_day: 2025-03-01, regions: 2, orders: 3, revenue: 22 }
