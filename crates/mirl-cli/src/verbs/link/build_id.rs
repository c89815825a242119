//! The section `build_id`, by which debuggers and crash reporters match a module with its debug information.

/// What identifies a build.
#[derive(Clone, Debug)]
pub(super) enum BuildId {
    /// A name-based UUID, made of the module's hash.
    Fast,
    Sha1,
    /// A random UUID.
    Uuid,
    Given(Vec<u8>),
}

const SECTION: &str = "build_id";
/// So that the sizes of the section and of the id each take one byte.
const MAX_BYTES: usize = 100;

impl BuildId {
    /// Reads the value of `--build-id`, but for `none`.
    pub(super) fn parse(style: &str) -> Option<Self> {
        Some(match style {
            "fast" => Self::Fast,
            "sha1" | "tree" => Self::Sha1,
            "uuid" => Self::Uuid,
            _ => {
                let digits =
                    style.strip_prefix("0x")?.chars().map(|digit| Some(digit.to_digit(16)? as u8));
                let digits: Vec<_> = digits.collect::<Option<_>>()?;
                let (pairs @ [_, ..], []) = digits.as_chunks() else { return None };
                let bytes = pairs.iter().map(|[high, low]| high << 4 | low);
                (pairs.len() <= MAX_BYTES).then(|| Self::Given(bytes.collect()))?
            }
        })
    }

    /// The section to append to `module`.
    pub(super) fn section(&self, module: &[u8]) -> Vec<u8> {
        let hash = || sha1_smol::Sha1::from(module).digest().bytes();
        let id = match self {
            Self::Fast => uuid(5, &hash()),
            Self::Sha1 => hash().to_vec(),
            Self::Uuid => uuid(4, &fastrand::u128(..).to_le_bytes()),
            Self::Given(bytes) => bytes.clone(),
        };
        let sized = |bytes: &[u8]| [&[bytes.len() as u8], bytes].concat();
        [vec![0], sized(&[sized(SECTION.as_bytes()), sized(&id)].concat())].concat()
    }
}

/// The first 16 of `bytes`, with the bits that RFC 9562 fixes for a UUID of this `version`.
fn uuid(version: u8, bytes: &[u8]) -> Vec<u8> {
    let mut uuid = bytes[..16].to_vec();
    uuid[6] = uuid[6] & 0x0f | version << 4;
    uuid[8] = uuid[8] & 0x3f | 0x80;
    uuid
}
