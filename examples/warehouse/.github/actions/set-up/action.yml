name: set-up
description: Installs Node, Java and Pulumi, and builds the UDF jar.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 22
        cache: npm
    - uses: actions/setup-java@v4
      with:
        distribution: temurin
        java-version: 17
        cache: maven
    - uses: pulumi/actions@v6
    - run: npm ci
      shell: bash
    - run: npm run build
      shell: bash
