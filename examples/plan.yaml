# 3 products x 3 locales x 2 templates = 18 videos, all free.
catalog: demo
currency: EUR
locales: [en-US, de-DE, tr-TR]
aspect_ratios: ["9:16"]
brand: { logo: logo.png, color: "#0b6b5a" }

# `sandbox` rehearses every kind of model with no account, and marks what it makes.
models:
  text: { provider: sandbox }
  vision: { provider: sandbox }
review: { product_check: true }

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

  # One photo and one clip per product, shared by the three locales, and a text and a voice for each locale.
  - name: clip-offer
    duration: 6
    style: card
    variants:
      favorite:
        hook: { en-US: Your new favorite, de-DE: Dein neues Lieblingsstück, tr-TR: Yeni favorin burada }
        cta: { en-US: Take a look, de-DE: Ansehen, tr-TR: İncele }
        camera: Slow push in
    copy:
      pitch: { prompt: "Write one short sentence that sells: {{ product.description }}", max: 48 }
    photo: { provider: sandbox, prompt: Remove the background }
    voice: { provider: sandbox, text: "{{ product.name }}. {{ copy.pitch }}" }
    footage:
      provider: sandbox
      model: rehearsal
      prompt: "{{ variant.camera }} on {{ product.name }}, soft daylight"
    captions: *captions
