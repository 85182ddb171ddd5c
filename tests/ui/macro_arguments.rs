fn main() {
    isel::include_target!(toy);
    isel::include_target!("toy.isel", { is_cheap = i64::is_positive });
    isel::include_target!("toy.isel", hooks { is_cheap = i64::is_positive, is_cheap = i64::is_negative });
    isel::include_target!("targets/absent.isel");
}
