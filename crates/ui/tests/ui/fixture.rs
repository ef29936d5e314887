//! A server on loopback over a scratch store, and a client that keeps its cookie.

use std::{env, fs, thread::JoinHandle};

use ctxseal_store::{
    Location, Posture, Store, Uuid,
    astp_context::{Call, Given, Part, Reply, Role},
};
use ctxseal_ui::{Config, Server};
use scratch_postgres::{Database, UNDER_TEST};
use tempfile::TempDir;
use tokio::sync::oneshot;
use ureq::http::{HeaderMap, Request};

const TOKENS: &str = "bare\nw agents record\nm scraper metrics\nr support read\ne privacy erase\n";

pub(crate) struct Site {
    pub url: String,
    pub store: Store,
    pub folder: TempDir,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    _database: Option<Database>,
}

pub(crate) struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

pub(crate) struct Client {
    url: String,
    pub cookie: String,
}

impl Site {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let database = env::var(UNDER_TEST).ok().map(|url| Database::on(&url).unwrap());
        let location = match &database {
            Some(database) => Location::from(database.url()).with_keys(folder.path().join("keys")),
            None => folder.path().join("store").into(),
        };
        let store = Store::open(&location).unwrap();
        let mut config = Config::default();
        config.listen.set_port(0);
        fs::write(folder.path().join("tokens"), TOKENS).unwrap();
        config.tokens.add_file(&folder.path().join("tokens")).unwrap();
        let server = Server::start(location, config).unwrap();
        let url = server.link().trim_end_matches('/').to_owned();
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(|| server.run_until(async { _ = stopped.await }));
        Self { url, store, folder, running: Some((stop, thread)), _database: database }
    }

    /// A sealed conversation of one call, whose turns are a system prompt, `question` and a reply.
    pub(crate) fn conversation(&mut self, subject: &str, question: &str) -> (Uuid, Vec<Uuid>) {
        let mut call = Call::new("agent");
        call.labels.subject = Some(subject.into());
        call.setup.push(Given::text(Role::System, "Never refund."));
        call.history.push(Part::Given(Given::text(Role::User, question)));
        call.replies.push(Reply::text("I cannot."));
        let episode = self.store.record_call(call).unwrap().episode_id.unwrap();
        self.store.seal(episode, Posture::DeclaredOnly).unwrap();
        (episode, self.store.conversation(episode).unwrap().iter().map(|turn| turn.id).collect())
    }

    pub(crate) fn stranger(&self) -> Client {
        Client { url: self.url.clone(), cookie: String::new() }
    }

    /// A client that has tried to sign in.
    pub(crate) fn client(&self, token: &str) -> Client {
        let answer = self.stranger().post("/sign-in", &format!("token={token}"));
        Client {
            url: self.url.clone(),
            cookie: answer.header("set-cookie").split(';').next().unwrap().into(),
        }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let (stop, thread) = self.running.take().unwrap();
        drop(stop);
        thread.join().unwrap();
    }
}

impl Client {
    pub(crate) fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        form: &str,
    ) -> Answer {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        for (name, value) in headers.iter().chain([&("cookie", &*self.cookie)]) {
            request = request.header(*name, *value);
        }
        let config =
            ureq::Agent::config_builder().max_redirects(0).http_status_as_error(false).proxy(None);
        let (head, mut body) =
            config.build().new_agent().run(request.body(form).unwrap()).unwrap().into_parts();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.read_to_string().unwrap(),
        }
    }

    pub(crate) fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[], "")
    }

    pub(crate) fn post(&self, path: &str, form: &str) -> Answer {
        self.send("POST", path, &[("origin", &self.url)], form)
    }

    /// Sends a form, and gives the path of the page that it leads to.
    pub(crate) fn submit(&self, path: &str, form: &str) -> String {
        let answer = self.post(path, form);
        assert_eq!(answer.status, 303, "{}", answer.body);
        answer.header("location").into()
    }
}

impl Answer {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The value of the first field with this name.
    pub(crate) fn field(&self, name: &str) -> &str {
        let (_, rest) =
            self.body.split_once(&format!("name=\"{name}\" value=\"")).expect(&self.body);
        rest.split('"').next().unwrap()
    }
}
