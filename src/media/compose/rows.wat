;; The loops that touch every pixel. In JavaScript they cost more than Takumi's drawing.
;; A pixel is four bytes, RGBA. Those that work in groups of pixels may run past `count` into a row's spare room.
(module
  ;; The rows, two frames, and four bitmaps of 16 MB. Pages that are never touched cost nothing.
  (memory (export "memory") 1150)

  ;; (row × (255 − share) + color × share) / 255, rounded, for eight channels.
  (func $mixed (param $row v128) (param $color v128) (param $share v128) (result v128)
    (local $sum v128)
    (local.set $sum
      (i16x8.add
        (i16x8.add
          (i16x8.mul (local.get $row) (i16x8.sub (i16x8.splat (i32.const 255)) (local.get $share)))
          (i16x8.mul (local.get $color) (local.get $share)))
        (i16x8.splat (i32.const 128))))
    (i16x8.shr_u (i16x8.add (local.get $sum) (i16x8.shr_u (local.get $sum) (i32.const 8))) (i32.const 8)))

  ;; Mixes `colors` into the premultiplied `row`, as far as `covers` is opaque. `or` is set in each colour.
  (func (export "mix") (param $row i32) (param $colors i32) (param $covers i32) (param $or i32) (param $count i32)
    (local $at i32) (local $share v128) (local $color v128) (local $below v128)
    (loop $group
      (local.set $share (v128.load (i32.add (local.get $covers) (local.get $at))))
      (local.set $share (i8x16.shuffle 3 3 3 3 7 7 7 7 11 11 11 11 15 15 15 15 (local.get $share) (local.get $share)))
      (if (v128.any_true (local.get $share))
        (then
          (local.set $color
            (v128.or (v128.load (i32.add (local.get $colors) (local.get $at))) (i32x4.splat (local.get $or))))
          (if (v128.any_true (v128.not (local.get $share)))
            (then
              (local.set $below (v128.load (i32.add (local.get $row) (local.get $at))))
              (local.set $color
                (i8x16.narrow_i16x8_u
                  (call $mixed
                    (i16x8.extend_low_i8x16_u (local.get $below))
                    (i16x8.extend_low_i8x16_u (local.get $color))
                    (i16x8.extend_low_i8x16_u (local.get $share)))
                  (call $mixed
                    (i16x8.extend_high_i8x16_u (local.get $below))
                    (i16x8.extend_high_i8x16_u (local.get $color))
                    (i16x8.extend_high_i8x16_u (local.get $share)))))))
          (v128.store (i32.add (local.get $row) (local.get $at)) (local.get $color))))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (br_if $group (i32.lt_u (local.get $at) (i32.shl (local.get $count) (i32.const 2))))))

  ;; Lays a line of a premultiplied bitmap over `row`, each pixel blended from its four nearest. The line starts at
  ;; `u`, `v` and goes on by `du`, `dv`, all in 65536ths of a pixel. `opacity` is in 128ths.
  (func (export "sample")
    (param $row i32) (param $count i32) (param $bitmap i32) (param $stride i32)
    (param $u i32) (param $v i32) (param $du i32) (param $dv i32) (param $opacity i32)
    (local $at i32) (local $pair v128) (local $alpha i32) (local $fade v128)
    (local.set $fade (i16x8.splat (local.get $opacity)))
    (loop $pixel
      (local.set $at
        (i32.add
          (i32.add (local.get $bitmap) (i32.mul (i32.shr_u (local.get $v) (i32.const 16)) (local.get $stride)))
          (i32.shl (i32.shr_u (local.get $u) (i32.const 16)) (i32.const 2))))
      ;; Two neighbours, each moved towards the pixel below it; then the first is moved towards the second.
      (local.set $pair (v128.load8x8_u (local.get $at)))
      (local.set $pair
        (i16x8.add (local.get $pair)
          (i16x8.q15mulr_sat_s
            (i16x8.sub (v128.load8x8_u (i32.add (local.get $at) (local.get $stride))) (local.get $pair))
            (i16x8.splat (i32.shr_u (i32.and (local.get $v) (i32.const 0xffff)) (i32.const 1))))))
      (local.set $pair
        (i16x8.add (local.get $pair)
          (i16x8.q15mulr_sat_s
            (i16x8.sub
              (i8x16.shuffle 8 9 10 11 12 13 14 15 8 9 10 11 12 13 14 15 (local.get $pair) (local.get $pair))
              (local.get $pair))
            (i16x8.splat (i32.shr_u (i32.and (local.get $u) (i32.const 0xffff)) (i32.const 1))))))
      (local.set $pair (i16x8.shr_u (i16x8.mul (local.get $pair) (local.get $fade)) (i32.const 7)))
      (local.set $alpha (i16x8.extract_lane_u 3 (local.get $pair)))
      (if (i32.lt_u (local.get $alpha) (i32.const 255))
        (then
          (local.set $pair
            (i16x8.add (local.get $pair)
              (i16x8.q15mulr_sat_s
                (v128.load8x8_u (local.get $row))
                (i16x8.splat
                  (i32.shr_u (i32.mul (i32.sub (i32.const 255) (local.get $alpha)) (i32.const 257)) (i32.const 1))))))))
      (v128.store32_lane 0 (local.get $row) (i8x16.narrow_i16x8_u (local.get $pair) (local.get $pair)))
      (local.set $row (i32.add (local.get $row) (i32.const 4)))
      (local.set $u (i32.add (local.get $u) (local.get $du)))
      (local.set $v (i32.add (local.get $v) (local.get $dv)))
      (br_if $pixel (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))

  ;; Moves `count` bytes towards those at `theirs`, by `share` in 32768ths. It touches no byte beyond them.
  (func (export "blend") (param $ours i32) (param $theirs i32) (param $share i32) (param $count i32)
    (local $end i32) (local $own v128)
    (local.set $end (i32.add (local.get $ours) (local.get $count)))
    (loop $group
      (if (i32.lt_u (local.get $ours) (local.get $end))
        (then
          (local.set $own (v128.load8x8_u (local.get $ours)))
          (local.set $own
            (i16x8.add (local.get $own)
              (i16x8.q15mulr_sat_s
                (i16x8.sub (v128.load8x8_u (local.get $theirs)) (local.get $own))
                (i16x8.splat (local.get $share)))))
          (local.set $own (i8x16.narrow_i16x8_u (local.get $own) (local.get $own)))
          (if (i32.le_u (i32.add (local.get $ours) (i32.const 8)) (local.get $end))
            (then
              (v128.store64_lane 0 (local.get $ours) (local.get $own))
              (local.set $count (i32.const 8)))
            (else
              (v128.store8_lane 0 (local.get $ours) (local.get $own))
              (local.set $count (i32.const 1))))
          (local.set $ours (i32.add (local.get $ours) (local.get $count)))
          (local.set $theirs (i32.add (local.get $theirs) (local.get $count)))
          (br $group)))))

  ;; Writes the BT.709 luma of `count` pixels. The weights are in 32768ths, for red and blue and then green and alpha.
  (func (export "luma") (param $row i32) (param $out i32) (param $count i32)
    (local $end i32) (local $pixels v128)
    (local.set $end (i32.add (local.get $out) (local.get $count)))
    (loop $group
      (local.set $pixels (v128.load (local.get $row)))
      (local.set $pixels
        (i32x4.shr_u
          (i32x4.add
            (i32x4.add
              (i32x4.dot_i16x8_s
                (v128.and (local.get $pixels) (v128.const i16x8 255 255 255 255 255 255 255 255))
                (v128.const i16x8 5983 2032 5983 2032 5983 2032 5983 2032))
              (i32x4.dot_i16x8_s
                (i16x8.shr_u (local.get $pixels) (i32.const 8))
                (v128.const i16x8 20127 0 20127 0 20127 0 20127 0)))
            (v128.const i32x4 540672 540672 540672 540672))
          (i32.const 15)))
      (v128.store32_lane 0 (local.get $out)
        (i8x16.shuffle 0 4 8 12 0 0 0 0 0 0 0 0 0 0 0 0 (local.get $pixels) (local.get $pixels)))
      (local.set $row (i32.add (local.get $row) (i32.const 16)))
      (local.set $out (i32.add (local.get $out) (i32.const 4)))
      (br_if $group (i32.lt_u (local.get $out) (local.get $end)))))

  ;; Writes one sample of each colour difference for each two by two pixels.
  (func (export "chroma") (param $upper i32) (param $lower i32) (param $blue i32) (param $red i32) (param $count i32)
    (local $at i32) (local $a v128) (local $b v128) (local $redBlue v128) (local $green v128) (local $both v128)
    (loop $group
      (local.set $a (v128.load (i32.add (local.get $upper) (i32.shl (local.get $at) (i32.const 3)))))
      (local.set $b (v128.load (i32.add (local.get $lower) (i32.shl (local.get $at) (i32.const 3)))))
      (local.set $redBlue
        (i16x8.add
          (v128.and (local.get $a) (v128.const i16x8 255 255 255 255 255 255 255 255))
          (v128.and (local.get $b) (v128.const i16x8 255 255 255 255 255 255 255 255))))
      (local.set $green (i16x8.add (i16x8.shr_u (local.get $a) (i32.const 8)) (i16x8.shr_u (local.get $b) (i32.const 8))))
      ;; Each column is added to its neighbour, so both hold their square's sum: one for blue, one for red.
      (local.set $redBlue
        (i16x8.add (local.get $redBlue)
          (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $redBlue) (local.get $redBlue))))
      (local.set $green
        (i16x8.add (local.get $green)
          (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $green) (local.get $green))))
      (local.set $both
        (i32x4.shr_u
          (i32x4.add
            (i32x4.add
              (i32x4.dot_i16x8_s (local.get $redBlue) (v128.const i16x8 -3298 14392 14392 -1320 -3298 14392 14392 -1320))
              (i32x4.dot_i16x8_s (local.get $green) (v128.const i16x8 -11094 0 -13072 0 -11094 0 -13072 0)))
            (v128.const i32x4 16842752 16842752 16842752 16842752))
          (i32.const 17)))
      (local.set $both (i8x16.shuffle 0 8 4 12 0 0 0 0 0 0 0 0 0 0 0 0 (local.get $both) (local.get $both)))
      (v128.store16_lane 0 (i32.add (local.get $blue) (local.get $at)) (local.get $both))
      (v128.store16_lane 1 (i32.add (local.get $red) (local.get $at)) (local.get $both))
      (local.set $at (i32.add (local.get $at) (i32.const 2)))
      (br_if $group (i32.lt_u (i32.shl (local.get $at) (i32.const 1)) (local.get $count))))))
