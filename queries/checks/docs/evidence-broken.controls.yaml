broken or edited evidence fails:
  given:
    evidence_verdicts:
      - {repo: shop, path: adr.md, line: 3, name: publish-split, state: broken, detail: does not hold}
      - {repo: shop, path: adr.md, line: 30, name: publish-split, state: edited, detail: edited by hand}
  expect: {"shop/adr.md#publish-split": fail, "shop/adr.md#publish-split~2": fail}
  fault_keys: {"shop/adr.md#publish-split": [broken], "shop/adr.md#publish-split~2": [edited]}
evidence that holds passes, moved or not:
  given:
    evidence_verdicts:
      - {repo: shop, path: adr.md, line: 3, name: drift, state: unchanged, detail: the same}
      - {repo: shop, path: adr.md, line: 30, name: sql, state: moved, detail: still holds}
  expect: {"shop/adr.md#drift": pass, "shop/adr.md#sql": pass}
what cannot be measured is unknown:
  given:
    evidence_verdicts:
      - {repo: shop, path: adr.md, line: 3, name: drift, state: unmeasurable, detail: no cluster}
      - {repo: shop, path: adr.md, line: 30, name: marker, state: invalid, detail: not closed}
  expect: {"shop/adr.md#drift": unknown, "shop/adr.md#marker": unknown}
