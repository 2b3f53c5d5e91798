# 3 products x 3 locales x 2 templates = 18 videos, all free.
catalog: demo
currency: EUR
locales: [en-US, de-DE, tr-TR]
aspect_ratios: ["9:16"]
brand: { logo: logo.png, color: "#0b6b5a" }

templates:
  # No footage: the product's photos are animated on this machine.
  - name: photo-offer
    duration: 6
    style: story
    variants:
      new:
        hook: { en-US: New this spring, de-DE: Neu im Frühling, tr-TR: İlkbaharın yenileri }
        cta: { en-US: Shop now, de-DE: Jetzt kaufen, tr-TR: Hemen al }
    captions: &captions
      headline: "{{ variant.hook }}"
      title: "{{ product.name }}"
      price: "{{ product.price | money }}"
      cta: "{{ variant.cta }}"

  # One clip per product, shared by the three locales. `sandbox` rehearses a provider, with no account.
  - name: clip-offer
    duration: 6
    style: card
    variants:
      favorite:
        hook: { en-US: Your new favorite, de-DE: Dein neues Lieblingsstück, tr-TR: Yeni favorin burada }
        cta: { en-US: Take a look, de-DE: Ansehen, tr-TR: İncele }
        camera: Slow push in
    footage:
      provider: sandbox
      model: rehearsal
      prompt: "{{ variant.camera }} on {{ product.name }}, soft daylight"
    captions: *captions
