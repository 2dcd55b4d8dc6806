var<private> global: f32;

fn function_() {
    global = f32();
    return;
}

@fragment
fn main() -> @location(0) f32 {
    function_();
    let _e1 = global;
    return _e1;
}
