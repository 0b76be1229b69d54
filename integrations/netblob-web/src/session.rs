//! The Rust side of `session.js`.

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(module = "/src/session.js")]
extern "C" {
    #[wasm_bindgen(js_name = isSecurePage)]
    pub(crate) fn is_secure_page() -> bool;

    #[wasm_bindgen(js_name = hasWebTransport)]
    pub(crate) fn has_web_transport() -> bool;

    #[wasm_bindgen(js_name = pageOrigin)]
    pub(crate) fn page_origin() -> String;

    pub(crate) type Session;

    #[wasm_bindgen(constructor, catch)]
    pub(crate) fn new(url: &str, fingerprint: Option<Vec<u8>>, token: Vec<u8>) -> Result<Session, Exception>;

    #[wasm_bindgen(method, getter, js_name = wasOpened)]
    pub(crate) fn was_opened(this: &Session) -> bool;

    #[wasm_bindgen(method, getter, js_name = hasEnded)]
    pub(crate) fn has_ended(this: &Session) -> bool;

    #[wasm_bindgen(method, getter, js_name = closeCode)]
    pub(crate) fn close_code(this: &Session) -> Option<u32>;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn words(this: &Session) -> String;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn room(this: &Session) -> usize;

    #[wasm_bindgen(method)]
    pub(crate) fn poll(this: &Session) -> Option<Vec<u8>>;

    #[wasm_bindgen(method)]
    pub(crate) fn send(this: &Session, packet: &[u8]);

    #[wasm_bindgen(method)]
    pub(crate) fn close(this: &Session);
}

#[wasm_bindgen]
extern "C" {
    pub(crate) type Exception;

    #[wasm_bindgen(method, getter)]
    pub(crate) fn message(this: &Exception) -> String;
}
